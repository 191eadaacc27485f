# The learner on an NVIDIA GPU. It needs the device plugin, and an image built with TORCH_BUILD=cu130.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - target: { kind: Job, name: coordinator }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/args/-
        value: device=cuda
  - target: { kind: Job, name: learner }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/resources/limits
        value: { nvidia.com/gpu: 1 }
      - op: add
        path: /spec/template/spec/tolerations
        value: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
