apiVersion: batch/v1
kind: Job
metadata: { name: coordinator }
spec:
  backoffLimit: 3
  template:
    metadata: { labels: { app: coordinator } }
    spec:
      containers:
        - name: demar
          args:
            - python
            - /opt/demar/start_coordinator.py
            - demar
            - coordinator
            - $(DEMAR_TASK)
            - --listen=0.0.0.0:7400
            - --replay=replay:7401
            - --metrics=0.0.0.0:9400
          envFrom: [{ configMapRef: { name: run } }]
          readinessProbe: { grpc: { port: 7400 }, periodSeconds: 2, timeoutSeconds: 10 }
          resources: { requests: { cpu: 500m, memory: 1Gi } }
          volumeMounts: [{ name: runs, mountPath: /work/runs }]
      volumes: [{ name: runs, persistentVolumeClaim: { claimName: runs } }]
---
apiVersion: v1
kind: Service
metadata: { name: coordinator }
spec:
  selector: { app: coordinator }
  ports: [{ name: grpc, port: 7400 }, { name: metrics, port: 9400 }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: runs }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 20Gi } }
