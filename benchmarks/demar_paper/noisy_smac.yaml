# Figures 3, 6 and 12, and Figure 5 for 5m_vs_6m.
tasks:
  - battle/5m_vs_6m
  - battle/2s3z
  - battle/3s5z
  - battle/10m_vs_11m
  - smac:5m_vs_6m
  - smac:2s3z
  - smac:3s5z
  - smac:10m_vs_11m
methods: [qmix, demar, sm2, td3, wcu, sub-avg, s-qmix, demar-auto]  # the last two are not in the figures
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
