# smac: and smacv2: tasks, with the game that the host has in SC2PATH:
# DEMAR_TASK=smacv2:protoss_5_vs_5 docker compose -f docker-compose.yml -f deploy/compose.starcraft.yml up
services:
  setup:
    image: &image demar:starcraft
    build: { target: starcraft }
  coordinator:
    image: *image
    environment:
      DEMAR_ARGS: env.python=/opt/starcraft/bin/python ${DEMAR_ARGS:-}
    volumes: &game # it plays one trial episode
      - type: bind
        source: ${SC2PATH:?set it to the folder of StarCraft II}
        target: /opt/StarCraftII
        read_only: true
        bind: { create_host_path: false }
  replay:
    image: *image
  learner:
    image: *image
  actor:
    image: *image
    volumes: *game
