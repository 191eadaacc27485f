# The learner on an NVIDIA GPU: docker compose -f docker-compose.yml -f deploy/compose.gpu.yml up
services:
  setup:
    image: &image demar:cuda
    build:
      args: { TORCH_BUILD: cu130 }
  coordinator:
    image: *image
    command: [device=cuda]
  replay:
    image: *image
  actor:
    image: *image
  learner:
    image: *image
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["${DEMAR_GPU:-0}"]
              capabilities: [gpu]
