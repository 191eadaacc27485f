apiVersion: apps/v1
kind: Deployment
metadata: { name: grafana }
spec:
  selector: { matchLabels: { app: grafana } }
  template:
    metadata: { labels: { app: grafana } }
    spec:
      containers:
        - name: grafana
          image: grafana/grafana:12.1.1
          readinessProbe: { httpGet: { path: /api/health, port: 3000 } }
          resources: { requests: { cpu: 100m, memory: 256Mi } }
          volumeMounts:
            - { name: config, mountPath: /etc/grafana/grafana.ini, subPath: grafana.ini }
            - { name: datasources, mountPath: /etc/grafana/provisioning/datasources }
            - { name: dashboards, mountPath: /etc/grafana/provisioning/dashboards }
            - { name: data, mountPath: /var/lib/grafana }
      volumes:
        - { name: config, configMap: { name: grafana } }
        - { name: datasources, configMap: { name: grafana-datasources } }
        - { name: dashboards, configMap: { name: grafana-dashboards } }
        - { name: data, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata: { name: grafana }
spec:
  selector: { app: grafana }
  ports: [{ name: http, port: 3000 }]
