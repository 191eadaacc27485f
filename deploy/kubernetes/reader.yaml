# Holds the run folders open for `kubectl cp`, which cannot read from the finished coordinator.
apiVersion: v1
kind: Pod
metadata: { name: reader }
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  automountServiceAccountToken: false
  securityContext: { runAsNonRoot: true, runAsUser: 10001, seccompProfile: { type: RuntimeDefault } }
  containers:
    - name: reader
      image: python:3.14-slim-trixie
      command: [sleep, "3600"]
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
      volumeMounts: [{ name: runs, mountPath: /runs, readOnly: true }]
  volumes: [{ name: runs, persistentVolumeClaim: { claimName: runs } }]
