"""The preset of the football tasks."""

from demar.presets.base import Preset, ensembles

FOOTBALL: Preset = {
    "explore": "population",
    "steps": 4_000_000,
    "env.timeout_is_terminal": True,  # running out of time is a failure like any other
    "env.normalize_observations": True,  # movements are a hundred times smaller than places
    "env.workers": 2,
    # A goal pays 100 where a sparse battle's win pays 1. With bonuses 100 times as heavy and a hundredth of
    # the reward scale, the learner sees numbers of the same size, and the same regulariser fits.
    "population.state_weight": 0.3,
    "population.policy_weight": 0.1,
    "population.fade": True,
    "learner.reward_scale": 0.1,
    **ensembles((2, 2), (1, 1), 1e-5),
    "learner.agent": "mlp",  # every agent sees the whole state
    "learner.dueling": True,
    "learner.td_lambda": 0.8,
    "learner.updates_per_episode": 2.0,
    "learner.target_period": 50,
    "evaluation.every": 100_000,
    "evaluation.episodes": 16,
}
