# Whether DEMAR helps or hinders the population's exploration, with rewards and without.
tasks:
  grid/pass: {evaluation.stop_after: 200_000}
  grid/secret_room: {evaluation.stop_after: 200_000}
  secret_room, reward-free: {task: grid/secret_room, env.reward_free: true}
variants:
  demar: {method: demar}
  qmix: {method: qmix}
seeds: 3
