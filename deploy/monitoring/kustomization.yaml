# Kustomize reads files only below a kustomization, so this one sits beside what Compose mounts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: prometheus
    files: [prometheus/prometheus.yml, prometheus/alerts.yml]
  - name: grafana
    files: [grafana/grafana.ini]
  - name: grafana-datasources
    files: [grafana/datasources/prometheus.yml]
  - name: grafana-dashboards
    files: [grafana/dashboards/provider.yml, grafana/dashboards/demar.json]
