"""The settings that each task and method brings. Keys are dotted, as on the command line."""

from typing import Any

Preset = dict[str, Any]


def _ensembles(mixers: tuple[int, int], agent_nets: tuple[int, int], regularizer: float) -> Preset:
    """DEMAR's five numbers; each pair is an ensemble and its subset."""
    return {
        "learner.mixers": mixers[0],
        "learner.mixer_subset": mixers[1],
        "learner.agent_nets": agent_nets[0],
        "learner.agent_subset": agent_nets[1],
        "learner.regularizer": regularizer,
    }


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
    **_ensembles((2, 2), (1, 1), 1e-5),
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
_BATTLE: Preset = {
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
    "mpe/simple_tag": _PAPER | _ensembles((3, 3), (1, 1), 0.002),
    "mpe/simple_world": _PAPER | _ensembles((10, 6), (1, 1), 0.02),
    "mpe/simple_adversary": _PAPER | _ensembles((10, 4), (10, 4), 0.05),
    **dict.fromkeys(("grid/pass", "grid/secret_room", "grid/push_box"), _GRID),
    **dict.fromkeys(("grid/room", "grid/large_pass", "grid/large_push_box"), _GRID | {"steps": 3_000_000}),
    **dict.fromkeys(("battle/3m", "battle/3s_vs_4z", "battle/8m_vs_9m", "battle/custom"), _BATTLE),
    # The DEMAR paper's ensembles for the same maps in SMAC.
    **dict.fromkeys(("battle/2s3z", "battle/5m_vs_6m"), _BATTLE | _ensembles((3, 2), (1, 1), 0.002)),
    "battle/3s5z": _BATTLE | _ensembles((10, 9), (1, 1), 0.001),
    "battle/10m_vs_11m": _BATTLE | _ensembles((4, 3), (1, 1), 0.01),
    "battle/6h_vs_8z": _BATTLE | {"learner.td_lambda": 0.3, "actor.epsilon_steps": 500_000},
}

METHODS: dict[str, Preset] = {
    "qmix": _ensembles((1, 1), (1, 1), 0.0),
    "vdn": _ensembles((1, 1), (1, 1), 0.0) | {"learner.mixer": "vdn"},
}

OWN_MIXER: Preset = {"learner.regularizer": 0.0}
"""The other presets' penalties are scaled for the QMIX mixer's weights."""

EXPLORATIONS: dict[str, Preset] = {
    "population": {"population.size": 4, "replay.success_share": 0.25},
    "count": {"replay.success_share": 0.25},
}
