apiVersion: batch/v1
kind: Job
metadata: { name: replay }
spec:
  backoffLimit: 3
  template:
    metadata: { labels: { app: replay } }
    spec:
      containers:
        - name: demar
          args: [demar, replay, "--listen=0.0.0.0:7401", "--metrics=0.0.0.0:9400"]
          env:
            - { name: DEMAR_REDIS_URL, value: "redis://redis:6379" }
            - { name: DEMAR_REDIS_PASSWORD_FILE, value: /secrets/redis/password }
          readinessProbe: { grpc: { port: 7401 }, periodSeconds: 2, timeoutSeconds: 10 }
          resources: { requests: { cpu: 500m, memory: 512Mi } }
          volumeMounts: [{ name: redis-secrets, mountPath: /secrets/redis, readOnly: true }]
      volumes: [{ name: redis-secrets, secret: { secretName: redis-secrets } }]
---
apiVersion: v1
kind: Service
metadata: { name: replay }
spec:
  selector: { app: replay }
  ports: [{ name: grpc, port: 7401 }, { name: metrics, port: 9400 }]
