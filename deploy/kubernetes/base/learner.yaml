apiVersion: batch/v1
kind: Job
metadata: { name: learner }
spec:
  backoffLimit: 3
  template:
    metadata: { labels: { app: learner } }
    spec:
      containers:
        - name: demar
          args: [demar, learner, "--listen=0.0.0.0:7402", "--metrics=0.0.0.0:9400", "--threads=$(CORES)"]
          env:
            # One thread for each core requested. More threads than free cores is very slow.
            - { name: CORES, valueFrom: { resourceFieldRef: { resource: requests.cpu } } }
          readinessProbe: { grpc: { port: 7402 }, timeoutSeconds: 10 }
          resources: { requests: { cpu: "2", memory: 4Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: learner }
spec:
  selector: { app: learner }
  ports: [{ name: metrics, port: 9400 }]
