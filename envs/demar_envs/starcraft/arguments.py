"""Checks `env.args` against SMAC's constructor, which accepts values that fail only once the game runs."""

import inspect
from collections.abc import Mapping
from typing import Any

from demar_core.errors import TaskError, unknown_name

_REFUSED = {
    "map_name": "the task's name chooses the map",
    "continuing_episode": "env.timeout_is_terminal decides how the time limit is treated",
    "heuristic_ai": "a script would play in the agents' place",
    "render_mode": "StarCraft II tasks draw no pictures",
    "replay_dir": "demar saves no replays",
    "replay_prefix": "demar saves no replays",
}
_DIFFICULTIES = tuple("123456789A")
_TYPES: tuple[tuple[tuple[type, ...], str], ...] = (
    ((bool,), "true or false"),
    ((int, float), "a number"),
    ((dict,), "a table of names and values"),
)


def constructor_arguments(game_class: type, args: Mapping[str, Any], sparse: object) -> dict[str, Any]:
    parameters = inspect.signature(game_class).parameters
    _check_type("sparse", sparse, False)
    for name, value in args.items():
        if name in _REFUSED:
            raise TaskError(f"env.args.{name} cannot be set: {_REFUSED[name]}.")
        if name not in parameters:
            raise TaskError(unknown_name("environment argument", name, {"sparse", *parameters} - {*_REFUSED}))
        if sparse and name.startswith("reward_"):
            raise TaskError(f"env.args.{name} has no effect with env.args.sparse=true. Remove one of them.")
        _check_type(name, value, parameters[name].default)
    if not isinstance(args.get("game_version"), str | None):  # 4.10 has been read as 4.1
        raise TaskError("env.args.game_version needs all three numbers, as in 4.10.0.")
    difficulty = str(args.get("difficulty", parameters["difficulty"].default))
    if difficulty not in _DIFFICULTIES:
        raise TaskError(f"env.args.difficulty is 1 to 9 or A, not {difficulty}.")
    return {
        "reward_scale": not args.get("reward_sparse"),  # else SMAC's sparse win would pay about 0.03
        **args,
        "difficulty": difficulty,
        "continuing_episode": True,  # its only effect is that `info` marks a time-out
    }


def _check_type(name: str, value: object, default: object) -> None:
    for types, description in _TYPES:
        if type(default) in types and type(value) not in types:
            raise TaskError(f"env.args.{name} must be {description}, not {value!r}.")
