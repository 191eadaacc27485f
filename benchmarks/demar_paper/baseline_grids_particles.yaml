# The search behind Table 1. The paper does not say how many seeds it had; these are not those of the figures.
tasks: [mpe/simple_tag, mpe/simple_world, mpe/simple_adversary]
variants:
  s-qmix-50: {method: s-qmix, learner.softmax_beta: 50}
  s-qmix-5: {method: s-qmix, learner.softmax_beta: 5}
  s-qmix-0.5: {method: s-qmix, learner.softmax_beta: 0.5}
  s-qmix-0.05: {method: s-qmix, learner.softmax_beta: 0.05}
  s-qmix-0.005: {method: s-qmix, learner.softmax_beta: 0.005}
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
