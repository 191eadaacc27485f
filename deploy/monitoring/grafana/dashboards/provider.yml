apiVersion: 1
providers:
  - name: demar
    type: file
    options: { path: /etc/grafana/provisioning/dashboards }
