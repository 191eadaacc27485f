# Figure 4, c and d.
tasks:
  - battle/5m_vs_6m
  - smac:5m_vs_6m
methods: [demar]
variants:
  full:
  no-ensemble: {learner: {mixers: 1, mixer_subset: 1, agent_nets: 1, agent_subset: 1}}
  no-regularizer: {learner.regularizer: 0}
  neither: {learner: {mixers: 1, mixer_subset: 1, agent_nets: 1, agent_subset: 1, regularizer: 0}}  # QMIX
seeds: 6
settings:
  env.noise: uniform
  env.noise_form: accumulated  # as in the paper's code
  steps: 2_050_000
  env.timeout_is_terminal: true
  actor.epsilon_steps: 50_000
  learner.optimizer: rmsprop
  learner.learning_rate: 5e-4
  learner.td_lambda: 0
  learner.updates_per_episode: 1
  learner.target_period: 200
  evaluation.every: 10_000
