# mixture_entropy and states_visited after 1M steps without rewards.
tasks: [grid/secret_room]
grid:
  population.size: [1, 2, 4, 8]
seeds: 3
settings:
  env.reward_free: true
