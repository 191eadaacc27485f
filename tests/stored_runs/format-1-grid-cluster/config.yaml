task: grid/pass
method: demar
explore: population
steps: 300
seed: 0
device: cpu
threads: 1
env:
  args:
    size: 10
    max_steps: 30
  max_steps: null
  timeout_is_terminal: false
  reward_free: false
  discrete_states: null
  normalize_observations: false
  normalize_rewards: false
actor:
  envs: 4
  epsilon_start: 1.0
  epsilon_end: 0.1
  epsilon_steps: 50000
population:
  size: 2
  state_weight: 0.003
  policy_weight: 0.001
  count_weight: 0.003
  fade: true
  history: 10
  temperature: 1.0
  uniform_share: 0.2
learner:
  agent: mlp
  hidden: 8
  dueling: true
  last_action: false
  agent_nets: 1
  agent_subset: 1
  mixer: qmix
  mixer_width: 4
  hypernet_width: 8
  mixers: 2
  mixer_subset: 2
  regularizer: 1.0e-05
  gamma: 0.97
  td_lambda: 0.8
  double_q: true
  reward_scale: 10.0
  optimizer: adam
  learning_rate: 0.001
  max_grad_norm: 10.0
  batch_size: 4
  window: 32
  updates_per_episode: 1.0
  target_period: 3
replay:
  capacity: 6
  warmup: 2
  successes: 64
  success_share: 0.25
  max_lag: 64
  max_bytes: 1073741824
evaluation:
  every: 150
  episodes: 2
checkpoint:
  every_seconds: 30.0
