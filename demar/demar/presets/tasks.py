"""Chooses the preset of any task."""

from demar.presets.base import Preset
from demar.presets.builtin import BATTLE, SPARSE_BATTLE, TASKS
from demar.presets.football import FOOTBALL

# The game can take minutes to launch. PyMARL runs for 2M steps, and treats the time limit as the end.
_STARCRAFT: Preset = {"steps": 2_000_000, "env.deadline": 300.0, "env.timeout_is_terminal": True}


def task_preset(task: str, sparse: bool) -> Preset:
    prefix, _, name = task.partition(":")
    if prefix == "grf":
        return FOOTBALL
    if prefix in ("smac", "smacv2"):
        preset = TASKS.get(f"battle/{name}", BATTLE) | _STARCRAFT
    elif task.startswith("battle/"):
        preset = TASKS.get(task, {})
    else:
        return TASKS.get(task, {})
    return preset | SPARSE_BATTLE if sparse else preset
