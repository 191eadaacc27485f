# Figure 4, a and b.
tasks: [mpe/simple_tag]
methods: [demar]
variants:
  full:
  no-ensemble: {learner: {mixers: 1, mixer_subset: 1, agent_nets: 1, agent_subset: 1}}
  no-regularizer: {learner.regularizer: 0}
  neither: {learner: {mixers: 1, mixer_subset: 1, agent_nets: 1, agent_subset: 1, regularizer: 0}}  # QMIX
seeds: 5
