"""The presets of the value methods and the exploration methods."""

from demar.presets.base import Preset, ensembles

METHODS: dict[str, Preset] = {
    "qmix": ensembles((1, 1), (1, 1), 0.0),
    # PyMARL2's config/algs/qmix.yaml. Its target copy, every 200 episodes, comes every 25 updates.
    "pymarl2": ensembles((1, 1), (1, 1), 0.0)
    | {
        "actor.envs": 8,
        "actor.epsilon_steps": 100_000,
        "learner.optimizer": "adam",
        "learner.learning_rate": 1e-3,
        "learner.td_lambda": 0.6,
        "learner.batch_size": 128,
        "learner.updates_per_episode": 0.125,
        "learner.target_period": 25,
        "replay.capacity": 5000,
        "replay.warmup": 128,
    },
    "vdn": ensembles((1, 1), (1, 1), 0.0) | {"learner.mixer": "vdn"},
}

OWN_MIXER: Preset = {"learner.regularizer": 0.0}
"""The other presets' penalties are scaled for the QMIX mixer's weights."""

EXPLORATIONS: dict[str, Preset] = {
    "population": {"population.size": 4, "replay.success_share": 0.25},
    "count": {"replay.success_share": 0.25},
}
