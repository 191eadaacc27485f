# Wins on 3m, and states_visited and the members' heat maps in Secret Room.
tasks:
  battle/3m: {env.args.sparse: true, steps: 500_000}
  grid/secret_room: {env.reward_free: true}
variants:
  full:
  vanilla-objective: {population.objective: vanilla}
  vanilla-constraint: {population.constraint: vanilla}
  uniform-selection: {population.uniform_share: 1}
seeds: 3
