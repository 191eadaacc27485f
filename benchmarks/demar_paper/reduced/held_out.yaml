# Tasks on which demar-auto was not developed, with their own presets. noisy_battles.yaml has a third.
tasks: [mpe/simple_spread, battle/2s3z]
methods: [qmix, demar, demar-auto]
seeds: 3
settings:
  steps: 600_000
  learner.target_period: 200
  evaluation.every: 20_000
