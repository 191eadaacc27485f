"""The built-in tasks by name. Numba is imported only when one is opened."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from demar_core.errors import TaskError, unknown_name
from demar_core.parsing import Section, parse
from demar_envs.battle import args as battle
from demar_envs.battle.maps import MAPS, Map
from demar_envs.grid import args as grid
from demar_envs.grid import layouts
from demar_envs.particles import args as particles
from demar_envs.pictures import DrawnEnv


def _open_grid(layout: Callable[[int], layouts.Layout], args: grid.GridArgs) -> DrawnEnv:
    from demar_envs.grid.env import GridEnv

    return GridEnv(layout(args.size), args.max_steps)


def _open_tag(args: particles.ParticleArgs) -> DrawnEnv:
    from demar_envs.particles.chase import TAG, ChaseEnv

    return ChaseEnv(TAG, args.max_cycles)


def _open_world(args: particles.ParticleArgs) -> DrawnEnv:
    from demar_envs.particles.chase import WORLD, ChaseEnv

    return ChaseEnv(WORLD, args.max_cycles)


def _open_adversary(args: particles.AdversaryArgs) -> DrawnEnv:
    from demar_envs.particles.adversary import AdversaryEnv

    return AdversaryEnv(args)


def _open_spread(args: particles.SpreadArgs) -> DrawnEnv:
    from demar_envs.particles.spread import SpreadEnv

    return SpreadEnv(args)


def _open_battle(ground: Map, args: battle.BattleArgs) -> DrawnEnv:
    from demar_envs.battle.env import BattleEnv

    return BattleEnv(ground, args)


_TASKS: dict[str, tuple[type[Section], Callable[[Any], DrawnEnv]]] = {
    "grid/pass": (grid.PassArgs, partial(_open_grid, layouts.pass_layout)),
    "grid/secret_room": (grid.SecretRoomArgs, partial(_open_grid, layouts.secret_room_layout)),
    "grid/push_box": (grid.PushBoxArgs, partial(_open_grid, layouts.push_box_layout)),
    "grid/room": (grid.RoomArgs, partial(_open_grid, layouts.room_layout)),
    "grid/large_pass": (grid.LargePassArgs, partial(_open_grid, layouts.pass_layout)),
    "grid/large_push_box": (grid.LargePushBoxArgs, partial(_open_grid, layouts.push_box_layout)),
    "mpe/simple_tag": (particles.ParticleArgs, _open_tag),
    "mpe/simple_world": (particles.ParticleArgs, _open_world),
    "mpe/simple_adversary": (particles.AdversaryArgs, _open_adversary),
    "mpe/simple_spread": (particles.SpreadArgs, _open_spread),
    **{f"battle/{name}": (battle.BattleArgs, partial(_open_battle, ground)) for name, ground in MAPS.items()},
    "battle/custom": (battle.CustomArgs, lambda args: _open_battle(args.map(), args)),
}

BUILTIN_TASKS = tuple(_TASKS)
MASKED_TASKS = tuple(task for task in _TASKS if task.startswith("battle/"))
"""Those in which some actions are not legal."""


def open_builtin(task: str, args: Mapping[str, Any]) -> DrawnEnv:
    """Raises `TaskError` for an unknown task and `SettingsError` for arguments that it refuses."""
    if task not in _TASKS:
        raise TaskError(unknown_name("task", task, BUILTIN_TASKS))
    section, open_task = _TASKS[task]
    return open_task(parse(section, args, prefix="env.args."))
