# One run in the namespace `demar`. docs/deployment.md shows how to supply the image and the secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: demar
resources:
  - coordinator.yaml
  - replay.yaml
  - learner.yaml
  - actor.yaml
  - redis.yaml
  - prometheus.yaml
  - grafana.yaml
  - network-policy.yaml
  - ../../redis
  - ../../monitoring
configMapGenerator:
  - name: run
    literals: [DEMAR_TASK=grid/pass, DEMAR_ARGS=]
patches:
  - path: every-job.yaml
    target: { kind: Job }
  - path: every-pod.yaml
    target: { kind: Job|Deployment }
