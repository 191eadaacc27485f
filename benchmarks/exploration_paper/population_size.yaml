# Figure 8: mixture_entropy and states_visited. The paper's text names neither the task nor the sizes.
tasks: [grid/secret_room]
methods: [qmix]
variants:
  M=1: {population.size: 1}
  M=2: {population.size: 2}
  M=3: {population.size: 3}
  M=4: {population.size: 4}
  M=8: {population.size: 8}
  M=16: {population.size: 16}
  raw-count: {explore: raw-count}
  count: {explore: count}
seeds: 5
settings:
  env.reward_free: true
