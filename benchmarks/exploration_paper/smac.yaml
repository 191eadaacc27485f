# Figure 4: only a win pays. It needs StarCraft (docs/starcraft.md). The paper's text gives no budget.
tasks: ["smac:3m", "smac:3s_vs_4z", "smac:5m_vs_6m", "smac:8m_vs_9m", "smac:3s5z", "smac:6h_vs_8z"]
methods: [qmix]
explorations: [population, none, rnd, same, emc, cds]
seeds: 5
settings:
  steps: 5_000_000
  env.args.sparse: true
