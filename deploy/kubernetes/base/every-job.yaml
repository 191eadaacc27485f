# The four services are Jobs because they exit when the run ends, and a Deployment would start them again.
apiVersion: batch/v1
kind: Job
metadata: { name: any }
spec:
  # A pod that was evicted or told to stop is replaced without using up `backoffLimit`.
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
      - action: Ignore
        onExitCodes: { operator: In, values: [143] }
  template:
    spec:
      restartPolicy: Never
      # Otherwise the service is process 1, which ignores SIGTERM until it has set a handler.
      shareProcessNamespace: true
      containers:
        - name: demar
          image: registry.invalid/demar # replace it: a bare name would be pulled from Docker Hub
          env:
            - { name: DEMAR_COORDINATOR, value: "coordinator:7400" }
            - { name: DEMAR_TOKEN_FILE, value: /secrets/cluster/token }
          volumeMounts:
            - { name: cluster-secrets, mountPath: /secrets/cluster, readOnly: true }
            - { name: cache, mountPath: /cache }
      volumes:
        - { name: cluster-secrets, secret: { secretName: cluster-secrets } }
        - { name: cache, emptyDir: {} }
