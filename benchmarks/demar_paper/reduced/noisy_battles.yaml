# QMIX, DEMAR and its two halves under the noise of the paper's code, with the paper's training.
tasks:
  noisy-5m_vs_6m: {task: battle/5m_vs_6m}
  noisy-2s3z: {task: battle/2s3z}
methods:
  qmix:
  demar:
  demar-auto:
  no-ensemble: {method: demar, learner: {mixers: 1, mixer_subset: 1}}
  no-regularizer: {method: demar, learner.regularizer: 0}
seeds: 3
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
  env.noise: uniform
  env.noise_form: accumulated
cases:
  - when: {task: noisy-2s3z, method: [demar-auto, no-ensemble, no-regularizer]}
    skip: true
