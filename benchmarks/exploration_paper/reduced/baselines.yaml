# Every exploration method on two grids.
tasks: [grid/pass, grid/secret_room]
explorations: [population, count, raw-count, none, rnd, same, eiti, emc, cds, dvd, erl, cmae]
seeds: 3
settings:
  evaluation.stop_after: 200_000
