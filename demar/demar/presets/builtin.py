"""The presets of the built-in tasks."""

from demar.presets.base import Preset, ensembles

# The DEMAR paper's code on its particle tasks.
_PAPER: Preset = {
    "steps": 5_000_000,
    "learner.optimizer": "rmsprop",
    "learner.learning_rate": 5e-4,
    "learner.td_lambda": 0.0,
    "learner.target_period": 800,
}

_GRID: Preset = {
    "explore": "population",
    "steps": 1_000_000,
    "actor.envs": 16,
    "actor.epsilon_end": 0.1,
    "population.state_weight": 0.003,
    "population.policy_weight": 0.001,
    "population.fade": True,
    "learner.agent": "mlp",
    "learner.dueling": True,
    "learner.last_action": False,
    "learner.mixer_width": 16,
    "learner.hypernet_width": 32,
    # Squared errors are a thousand times smaller than on dense tasks, and the penalty must be too.
    **ensembles((2, 2), (1, 1), 1e-5),
    "learner.gamma": 0.97,  # at 0.99, actions differ so little in value that greedy play falls into loops
    "learner.td_lambda": 0.8,
    "learner.reward_scale": 10.0,
    "learner.batch_size": 16,
    "learner.updates_per_episode": 8.0,
    "learner.target_period": 50,
    "replay.capacity": 300,
    "replay.warmup": 4,
    "replay.max_lag": 64,
    "evaluation.every": 20_000,
    "evaluation.episodes": 1,  # the task and greedy play are both deterministic
}

# PyMARL2's tuned QMIX. It makes one update on 128 episodes for every 8 played; four on 32 cost the same.
BATTLE: Preset = {
    "steps": 1_000_000,
    "actor.epsilon_steps": 100_000,
    "learner.updates_per_episode": 0.5,
    "learner.target_period": 100,  # 200 episodes
    "evaluation.every": 20_000,
}

SPARSE_BATTLE: Preset = {
    "explore": "population",
    "population.state_weight": 0.003,
    "population.policy_weight": 0.001,
    "population.fade": True,
    "learner.regularizer": 1e-5,  # as on the grids
    "learner.reward_scale": 10.0,
    "learner.target_period": 50,
}
"""Joins a battle's preset under `env.args.sparse=true`."""

TASKS: dict[str, Preset] = {
    "mpe/simple_tag": _PAPER | ensembles((3, 3), (1, 1), 0.002),
    "mpe/simple_world": _PAPER | ensembles((10, 6), (1, 1), 0.02),
    "mpe/simple_adversary": _PAPER | ensembles((10, 4), (10, 4), 0.05),
    **dict.fromkeys(("grid/pass", "grid/secret_room", "grid/push_box"), _GRID),
    **dict.fromkeys(("grid/room", "grid/large_pass", "grid/large_push_box"), _GRID | {"steps": 3_000_000}),
    **dict.fromkeys(("battle/3m", "battle/3s_vs_4z", "battle/8m_vs_9m", "battle/custom"), BATTLE),
    # The DEMAR paper's ensembles for the same maps in SMAC.
    **dict.fromkeys(("battle/2s3z", "battle/5m_vs_6m"), BATTLE | ensembles((3, 2), (1, 1), 0.002)),
    "battle/3s5z": BATTLE | ensembles((10, 9), (1, 1), 0.001),
    "battle/10m_vs_11m": BATTLE | ensembles((4, 3), (1, 1), 0.01),
    "battle/6h_vs_8z": BATTLE | {"learner.td_lambda": 0.3, "actor.epsilon_steps": 500_000},
}
