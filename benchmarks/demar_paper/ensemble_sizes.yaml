# Figure 9: one number at a time, around 10 mixers and 10 agent networks with subsets of 4.
tasks: [mpe/simple_adversary]
methods: [demar]
variants:
  standard:
  mixers=5: {learner.mixers: 5}
  mixers=15: {learner.mixers: 15}
  mixer_subset=1: {learner.mixer_subset: 1}
  mixer_subset=2: {learner.mixer_subset: 2}
  mixer_subset=6: {learner.mixer_subset: 6}
  mixer_subset=8: {learner.mixer_subset: 8}
  agent_nets=5: {learner.agent_nets: 5}
  agent_nets=15: {learner.agent_nets: 15}
  agent_subset=1: {learner.agent_subset: 1}
  agent_subset=2: {learner.agent_subset: 2}
  agent_subset=6: {learner.agent_subset: 6}
  agent_subset=8: {learner.agent_subset: 8}
seeds: 5
