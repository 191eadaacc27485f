# Figure 7: ASN, UPDeT and ATM, with and without DEMAR.
tasks:
  - battle/5m_vs_6m
  - battle/10m_vs_11m
  - smac:5m_vs_6m
  - smac:10m_vs_11m
methods: [qmix, demar]
variants:
  asn: {learner.agent: asn}
  updet: {learner.agent: updet}
  atm: {learner.agent: atm}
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
