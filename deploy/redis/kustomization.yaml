# Kustomize reads files only below a kustomization, so this one sits beside what Compose mounts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: redis
    files: [replay.conf]
