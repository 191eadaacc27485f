apiVersion: apps/v1
kind: Deployment
metadata: { name: redis }
spec:
  strategy: { type: Recreate }
  selector: { matchLabels: { app: redis } }
  template:
    metadata: { labels: { app: redis } }
    spec:
      containers:
        - name: redis
          image: redis:7.4.6-alpine
          command: [redis-server, /secrets/redis/redis.conf, --dir, /data, --include, /etc/redis/replay.conf]
          readinessProbe: { tcpSocket: { port: 6379 } }
          # Twice the default replay.max_bytes: rewriting the log can double Redis's memory.
          resources: { requests: { cpu: 500m, memory: 2Gi } }
          volumeMounts:
            - { name: config, mountPath: /etc/redis }
            - { name: redis-secrets, mountPath: /secrets/redis, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - { name: config, configMap: { name: redis } }
        - { name: redis-secrets, secret: { secretName: redis-secrets } }
        - { name: data, persistentVolumeClaim: { claimName: redis } }
---
apiVersion: v1
kind: Service
metadata: { name: redis }
spec:
  selector: { app: redis }
  ports: [{ name: redis, port: 6379 }]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: redis }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 8Gi } }
