# Not in the paper: QMIX under each reading of its noise, and under none.
tasks:
  - battle/5m_vs_6m
  - smac:5m_vs_6m
methods: [qmix]
variants:
  clean:
  sensor: {env: {noise: uniform, noise_form: sensor}}
  redrawn: {env: {noise: uniform, noise_form: redrawn}}
  accumulated: {env: {noise: uniform, noise_form: accumulated}}
seeds: 6
settings:
  steps: 2_050_000
  env.timeout_is_terminal: true
  actor.epsilon_steps: 50_000
  learner.optimizer: rmsprop
  learner.learning_rate: 5e-4
  learner.td_lambda: 0
  learner.updates_per_episode: 1
  learner.target_period: 200
  evaluation.every: 10_000
