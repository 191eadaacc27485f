# Figure 4 in the built-in battles, which stand in for StarCraft.
tasks: [battle/3m, battle/3s_vs_4z, battle/5m_vs_6m, battle/8m_vs_9m, battle/3s5z, battle/6h_vs_8z]
methods: [qmix]
explorations: [population, none, rnd, same, emc, cds]
seeds: 5
settings:
  steps: 5_000_000
  env.args.sparse: true
