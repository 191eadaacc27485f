# Which reading of the paper's noise makes QMIX blow up. It chooses a setting, so it has a tuning seed.
tasks:
  clean-5m_vs_6m: {task: battle/5m_vs_6m}
  sensor-5m_vs_6m: {task: battle/5m_vs_6m, env: {noise: uniform, noise_form: sensor}}
  redrawn-5m_vs_6m: {task: battle/5m_vs_6m, env: {noise: uniform, noise_form: redrawn}}
  accumulated-5m_vs_6m: {task: battle/5m_vs_6m, env: {noise: uniform, noise_form: accumulated}}
methods: [qmix]
seeds: [100]
settings:
  steps: 600_000
  env.timeout_is_terminal: true
  actor.epsilon_steps: 50_000
  learner.optimizer: rmsprop
  learner.learning_rate: 5e-4
  learner.td_lambda: 0
  learner.updates_per_episode: 1
  learner.target_period: 200
  evaluation.every: 20_000
