# Figure 11.
tasks: [mpe/simple_adversary]
methods: [demar]
grid:
  learner.regularizer: [0.005, 0.01, 0.05, 0.1, 0.5]
seeds: 5
