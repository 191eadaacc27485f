"""Chooses the preset of any task."""

from demar.presets.base import Preset
from demar.presets.builtin import BATTLE, SPARSE_BATTLE, TASKS
from demar.presets.football import FOOTBALL

# The game can take minutes to launch. PyMARL runs for 2M steps, and treats the time limit as the end.
_STARCRAFT: Preset = {"steps": 2_000_000, "env.deadline": 300.0, "env.timeout_is_terminal": True}

# Coordinates come unscaled, and a step pays at most 0.5, which the networks' first guesses would drown.
_FORAGING: Preset = {
    "env.normalize_observations": True,
    "learner.reward_scale": 10.0,
    "learner.regularizer": 1e-5,
    "learner.agent": "mlp",
    "learner.hidden": 128,
    "learner.last_action": False,
    "learner.gamma": 0.9,
    "learner.window": 8,
    "learner.updates_per_episode": 2.0,
    "learner.target_period": 50,
}


def task_preset(task: str, sparse: bool) -> Preset:
    prefix, _, name = task.partition(":")
    if prefix == "grf":
        return FOOTBALL
    if prefix == "gym" and name.startswith("lbforaging:"):
        return _FORAGING | ({"learner.agent": "gru"} if "-2s-" in name else {})  # those see only what is near
    if prefix in ("smac", "smacv2"):
        preset = TASKS.get(f"battle/{name}", BATTLE) | _STARCRAFT
    elif task.startswith("battle/"):
        preset = TASKS.get(task, {})
    else:
        return TASKS.get(task, {})
    return preset | SPARSE_BATTLE if sparse else preset
