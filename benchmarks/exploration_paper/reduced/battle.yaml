# Wins where only a win pays.
tasks: [battle/3m, battle/3s_vs_4z, battle/5m_vs_6m, battle/3s5z]
explorations: [population, none, rnd]
seeds: 3
settings:
  steps: 2_000_000
  env.args.sparse: true
  evaluation.stop_after: 200_000
cases:
  - when: {task: [battle/5m_vs_6m, battle/3s5z], explore: rnd}
    skip: true
