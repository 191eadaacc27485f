# Figure 3: the six grids with their rewards. The paper's text gives no budget; this is CMAE's.
tasks: [grid/pass, grid/secret_room, grid/push_box, grid/room, grid/large_pass, grid/large_push_box]
methods: [qmix]
explorations: [population, count, raw-count, none, rnd, same, eiti, emc, cds, dvd, erl, cmae]
seeds: 5
settings:
  steps: 3_000_000
