# Grafana and Prometheus ask for no password, so other namespaces are kept out. `kubectl port-forward` works.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: same-namespace }
spec:
  podSelector: {}
  ingress: [{ from: [{ podSelector: {} }] }]
