task: mpe/simple_spread
method: demar
explore: none
steps: 300
seed: 0
device: cpu
threads: 1
env:
  args:
    N: 2
  max_steps: null
  timeout_is_terminal: false
  reward_free: false
  discrete_states: null
  normalize_observations: true
  normalize_rewards: true
actor:
  envs: 4
  epsilon_start: 1.0
  epsilon_end: 0.05
  epsilon_steps: 50000
population:
  size: 2
  state_weight: 0.001
  policy_weight: 0.0003
  count_weight: 0.003
  fade: false
  history: 10
  temperature: 1.0
  uniform_share: 0.2
learner:
  agent: gru
  hidden: 8
  dueling: false
  last_action: true
  agent_nets: 2
  agent_subset: 1
  mixer: qmix
  mixer_width: 4
  hypernet_width: 8
  mixers: 3
  mixer_subset: 2
  regularizer: 0.002
  gamma: 0.99
  td_lambda: 0.6
  double_q: true
  reward_scale: 1.0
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
  success_share: 0.0
  max_lag: 256
  max_bytes: 1073741824
evaluation:
  every: 150
  episodes: 2
checkpoint:
  every_seconds: 30.0
