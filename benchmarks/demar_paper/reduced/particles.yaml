# Every method on the paper's particle tasks.
tasks:
  mpe/simple_adversary:
  mpe/simple_tag:
  mpe/simple_world:
  simple_adversary-released:  # the order of actions in the paper's code
    task: mpe/simple_adversary
    env.args.wiring: released
methods: [qmix, demar, demar-auto, td3, wcu, s-qmix, sm2, sub-avg, vdn, iql]
seeds: 3
settings:
  steps: 600_000
  learner.target_period: 200  # 120 target copies, where the paper's 800 gives 250 in 5M steps
  evaluation.every: 20_000
cases:
  - when: {task: [mpe/simple_adversary, mpe/simple_tag, mpe/simple_world], method: [qmix, demar, demar-auto]}
    seeds: 5
  - when: {task: simple_adversary-released, method: [demar-auto, td3, wcu, s-qmix, sm2, sub-avg, vdn, iql]}
    skip: true
