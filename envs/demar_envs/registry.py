"""Turns a task's name into an environment."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from demar_core.errors import TaskError, unknown_name
from demar_envs.builtin import BUILTIN_TASKS, open_builtin
from demar_envs.pictures import RENDER_MODE, DrawnEnv
from demar_envs.zoo.arguments import may_take
from demar_envs.zoo.loading import Factory, factory_in_file, factory_in_module

_FORMS = "A task is a built-in name, pettingzoo:MODULE or FILE.py:FACTORY."


def open_task(
    task: str, args: Mapping[str, Any], max_steps: int | None = None, *, watched: bool = False
) -> DrawnEnv:
    """Open a built-in task, `pettingzoo:MODULE[:FACTORY]` or `FILE.py:FACTORY`.

    `max_steps` only bounds the episode that probes a PettingZoo environment: the caller cuts episodes short.
    A PettingZoo environment that is to be `watched` is made in the mode that gives pictures.
    """
    if task in BUILTIN_TASKS:
        return open_builtin(task, args)
    factory = find_factory(task)
    if watched and may_take(factory, "render_mode"):
        args = {**args, "render_mode": RENDER_MODE}

    from demar_envs.zoo.opening import open_zoo  # built-in tasks need neither pettingzoo nor gymnasium

    return open_zoo(factory, args, max_steps)


def find_factory(task: str) -> Factory:
    """What makes the environments of a task that is not built in."""
    prefix, _, target = task.partition(":")
    file, _, name = task.rpartition(":")
    if prefix == "pettingzoo":
        module, _, name = target.partition(":")
        return factory_in_module(module, name or "parallel_env")
    if file.endswith(".py"):
        return factory_in_file(Path(file), name)
    raise TaskError(_unknown_task(task))


def _unknown_task(task: str) -> str:
    if task.endswith(".py"):
        return f"Name the function or class that makes the environment, as in '{task}:make'."
    prefix, colon, target = task.partition(":")
    if colon and Path(f"{prefix}.py").is_file():
        return f"Unknown task '{task}'. Did you mean '{prefix}.py:{target}'?"
    if colon:
        return f"{unknown_name('task prefix', prefix, ['pettingzoo'])} {_FORMS}"
    if "." in task and all(part.isidentifier() for part in task.split(".")):
        return f"Unknown task '{task}'. Did you mean 'pettingzoo:{task}'?"
    return f"{unknown_name('task', task, BUILTIN_TASKS)} {_FORMS}"
