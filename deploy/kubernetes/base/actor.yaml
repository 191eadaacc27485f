apiVersion: batch/v1
kind: Job
metadata: { name: actor }
spec:
  parallelism: 2 # the number of actors; it may change while the run goes on
  backoffLimit: 20 # shared by all of them
  template:
    metadata: { labels: { app: actor } }
    spec:
      containers:
        - name: demar
          args: [demar, actor, "--listen=0.0.0.0:7402", "--metrics=0.0.0.0:9400"]
          readinessProbe: { grpc: { port: 7402 }, timeoutSeconds: 10 }
          resources: { requests: { cpu: "1", memory: 1Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: actor }
spec:
  clusterIP: None # so that Prometheus finds every actor
  selector: { app: actor }
  ports: [{ name: metrics, port: 9400 }]
