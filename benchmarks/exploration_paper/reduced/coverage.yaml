# states_visited after 1M steps without rewards, beside the usual count, a strong one and a random walk.
tasks: [grid/pass, grid/secret_room, grid/push_box, grid/room, grid/large_pass, grid/large_push_box]
explorations:
  population:
  raw-count:
  count:
  random-walk: {explore: none, actor.epsilon_end: 1, learner.updates_per_episode: 0.001}
seeds: 3
settings:
  steps: 1_000_000
  env.reward_free: true
