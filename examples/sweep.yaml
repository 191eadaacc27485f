# Two methods on two tasks with three seeds: twelve runs. docs/sweeps.md has the whole format.
#   demar sweep examples/sweep.yaml
#   demar report runs/sweep
tasks: [mpe/simple_spread, mpe/simple_tag]
methods: [qmix, demar]
seeds: 3

settings: # for every run
  steps: 1e5
  learner.target_period: 200

cases: # for some runs
  - when: {task: mpe/simple_spread, method: demar}
    settings:
      learner.regularizer: 5e-4
