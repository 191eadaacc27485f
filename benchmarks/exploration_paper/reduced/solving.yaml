# When the default settings solve each grid: within 1M steps for the first three, and 3M for the others.
tasks: [grid/pass, grid/secret_room, grid/push_box, grid/room, grid/large_pass, grid/large_push_box]
explorations: [population]
seeds: 5
settings:
  evaluation.stop_after: 200_000
