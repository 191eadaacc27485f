# Figure 5. It needs the football engine: see docs/football.md.
tasks: ["grf:academy_3_vs_1_with_keeper", "grf:academy_counterattack_easy", "grf:academy_counterattack_hard"]
methods: [qmix]
explorations: [population, none, rnd, same, emc, cds]
seeds: 5
settings:
  learner.agent: gru  # as in CDS, whose settings the paper follows
