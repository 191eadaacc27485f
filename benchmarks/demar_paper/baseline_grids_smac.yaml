# The search behind Table 2. The paper does not say how many seeds it had; these are not those of the figures.
tasks:
  - battle/5m_vs_6m
  - battle/2s3z
  - battle/3s5z
  - battle/10m_vs_11m
  - smac:5m_vs_6m
  - smac:2s3z
  - smac:3s5z
  - smac:10m_vs_11m
variants:
  sub-avg-3: {method: sub-avg, learner.past_mixers: 3}
  sub-avg-5: {method: sub-avg, learner.past_mixers: 5}
  sub-avg-10: {method: sub-avg, learner.past_mixers: 10}
  sm2-10-5: {method: sm2, learner: {mellowmax_alpha: 10, mellowmax_omega: 5}}
  sm2-10-0.5: {method: sm2, learner: {mellowmax_alpha: 10, mellowmax_omega: 0.5}}
  sm2-10-0.05: {method: sm2, learner: {mellowmax_alpha: 10, mellowmax_omega: 0.05}}
  sm2-1-5: {method: sm2, learner: {mellowmax_alpha: 1, mellowmax_omega: 5}}
  sm2-1-0.5: {method: sm2, learner: {mellowmax_alpha: 1, mellowmax_omega: 0.5}}
  sm2-1-0.05: {method: sm2, learner: {mellowmax_alpha: 1, mellowmax_omega: 0.05}}
  sm2-0.1-5: {method: sm2, learner: {mellowmax_alpha: 0.1, mellowmax_omega: 5}}
  sm2-0.1-0.5: {method: sm2, learner: {mellowmax_alpha: 0.1, mellowmax_omega: 0.5}}
  sm2-0.1-0.05: {method: sm2, learner: {mellowmax_alpha: 0.1, mellowmax_omega: 0.05}}
  wcu-0.25: {method: wcu, learner.wcu_weight: 0.25}
  wcu-0.5: {method: wcu, learner.wcu_weight: 0.5}
  wcu-0.75: {method: wcu, learner.wcu_weight: 0.75}
seeds: [100, 101, 102]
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
