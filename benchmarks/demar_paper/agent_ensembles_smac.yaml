# Figure 10. The paper's text does not give its sizes, so these are ours.
tasks:
  - battle/5m_vs_6m
  - battle/2s3z
  - smac:5m_vs_6m
  - smac:2s3z
methods: [demar]
variants:
  1-of-1: {learner: {agent_nets: 1, agent_subset: 1}}
  2-of-2: {learner: {agent_nets: 2, agent_subset: 2}}
  2-of-3: {learner: {agent_nets: 3, agent_subset: 2}}
  2-of-5: {learner: {agent_nets: 5, agent_subset: 2}}
  4-of-10: {learner: {agent_nets: 10, agent_subset: 4}}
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
