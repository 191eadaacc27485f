# Figures 1 and 6: states_visited after 1M steps without rewards. Figure 7 is Secret Room's heat maps.
tasks: [grid/pass, grid/secret_room, grid/push_box, grid/room, grid/large_pass, grid/large_push_box]
methods: [qmix]
explorations:
  population:
  raw-count:
  count:
  cmae:
  same:
  erl:
  dvd:
  random-walk: {explore: none, actor.epsilon_end: 1, learner.updates_per_episode: 0.001}
seeds: 5
settings:
  steps: 1_000_000
  env.reward_free: true
