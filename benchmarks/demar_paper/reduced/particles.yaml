# Every method on the paper's particle tasks, at a size for two cores.
# The paper copies its targets 250 times in 5M steps; a period of 200 keeps half of those copies.
tasks: [mpe/simple_adversary, mpe/simple_tag, mpe/simple_world]
methods: [qmix, demar, demar-auto, td3, wcu, s-qmix, sm2, sub-avg, vdn, iql]
seeds: 3
settings:
  steps: 600_000
  learner.target_period: 200
  evaluation.every: 20_000
cases:
  - when: {method: [qmix, demar, demar-auto]}
    seeds: 5
