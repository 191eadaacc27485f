"""The presets of the value methods."""

import re

from demar.presets.base import Preset, ensembles

_QMIX = ensembles((1, 1), (1, 1), 0.0)
_TD3 = ensembles((2, 2), (1, 1), 0.0)

_METHODS: dict[str, Preset] = {
    "demar-auto": ensembles((4, 2), (1, 1), 0.002) | {"learner.adaptive": True},
    "qmix": _QMIX,
    # PyMARL2's config/algs/qmix.yaml. Its target copy, every 200 episodes, comes every 25 updates.
    "pymarl2": _QMIX
    | {
        "actor.envs": 8,
        "actor.epsilon_steps": 100_000,
        "learner.optimizer": "adam",
        "learner.learning_rate": 1e-3,
        "learner.max_grad_norm": 20.0,  # its 10, on half our loss
        "learner.td_lambda": 0.6,
        "learner.batch_size": 128,
        "learner.updates_per_episode": 0.125,
        "learner.target_period": 25,
        "replay.capacity": 5000,
        "replay.warmup": 128,
    },
    "vdn": _QMIX | {"learner.mixer": "vdn"},
    "iql": _QMIX | {"learner.mixer": "none"},
    "td3": _TD3,
    "wcu": _TD3 | {"learner.wcu_weight": 0.75},
    "s-qmix": _QMIX | {"learner.target_rule": "softmax"},
    "sm2": _QMIX | {"learner.target_rule": "mellowmax"},
    "sub-avg": _QMIX | {"learner.target_rule": "sub-avg", "learner.double_q": False},
}


def _sm2(alpha: float, omega: float) -> Preset:
    return {"learner.mellowmax_alpha": alpha, "learner.mellowmax_omega": omega}


# Tables 1 and 2 of the DEMAR paper. Its settings for a StarCraft map serve the battle of the same name.
_TUNED: dict[str, dict[str, Preset]] = {
    "s-qmix": {
        "mpe/simple_tag": {"learner.softmax_beta": 0.05},
        "mpe/simple_world": {"learner.softmax_beta": 0.5},
        "mpe/simple_adversary": {"learner.softmax_beta": 0.005},
    },
    "sm2": {
        "mpe/simple_tag": _sm2(0.1, 5.0),
        "mpe/simple_world": _sm2(10.0, 0.05),
        "mpe/simple_adversary": _sm2(0.1, 0.5),
        "battle/5m_vs_6m": _sm2(1.0, 0.5),
        "battle/2s3z": _sm2(10.0, 0.05),
        "battle/3s5z": _sm2(10.0, 5.0),
        "battle/10m_vs_11m": _sm2(1.0, 5.0),
    },
    "sub-avg": {"battle/5m_vs_6m": {"learner.past_mixers": 10}},
}


def method_preset(method: str, task: str) -> Preset:
    return _METHODS.get(method, {}) | _TUNED.get(method, {}).get(re.sub("^smac:", "battle/", task), {})


OWN_MIXER: Preset = {"learner.regularizer": 0.0}
"""The other presets' penalties are scaled for the QMIX mixer's weights."""
