# Figure 9: wins on 3m, and states_visited in Secret Room. It needs StarCraft: see docs/starcraft.md.
tasks:
  smac:3m: {env.args.sparse: true}
  grid/secret_room: {env.reward_free: true}
methods: [qmix]
variants:
  full:
  vanilla-objective: {population.objective: vanilla}
  vanilla-constraint: {population.constraint: vanilla}
  uniform-selection: {population.uniform_share: 1}
seeds: 5
