"""From the name of a task that is not built in to its environment."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from demar_envs.outside.arguments import may_take
from demar_envs.outside.loading import Factory, factory_in_file, factory_in_module
from demar_envs.outside.local import LocalEnv
from demar_envs.outside.picture import RENDER_MODE


def _pettingzoo(target: str) -> Factory:
    module, _, name = target.partition(":")
    return factory_in_module(module, name or "parallel_env")


def _gym(target: str) -> Factory:
    from demar_envs.zoo.gym_registry import gym_factory

    return gym_factory(target)


def _starcraft(package: str, target: str) -> Factory:
    from demar_envs.starcraft.tasks import factory

    return factory(package, target)


def _football(target: str) -> Factory:
    from demar_envs.football.tasks import factory

    return factory(target)


PREFIXES: dict[str, Callable[[str], Factory]] = {
    "pettingzoo": _pettingzoo,
    "gym": _gym,
    "smac": partial(_starcraft, "smac"),
    "smacv2": partial(_starcraft, "smacv2"),
    "grf": _football,
}


def is_outside(task: str) -> bool:
    prefix, colon, _ = task.partition(":")
    return bool(colon and prefix in PREFIXES) or task.rpartition(":")[0].endswith(".py")


def find_factory(task: str) -> Factory:
    """What makes the environments of a task that `is_outside`. This runs its code."""
    prefix, _, target = task.partition(":")
    if prefix in PREFIXES:
        return PREFIXES[prefix](target)
    file, _, name = task.rpartition(":")
    return factory_in_file(Path(file), name)


@dataclass(frozen=True)
class Recipe:
    """All that a process needs in order to open a task."""

    task: str
    args: dict[str, Any]
    watched: bool = False
    """Make it in the mode that gives pictures."""
    tolerant: bool = False
    """Note breaches of the contract and play on."""

    def source(self) -> bytes | None:
        """The present contents of the task's own file, if it has one."""
        file = self.task.rpartition(":")[0]
        with suppress(OSError):
            return Path(file).expanduser().read_bytes() if file.endswith(".py") else None
        return None

    def open(self, *, owns_process: bool = False) -> LocalEnv:
        factory, args = find_factory(self.task), self.args
        if self.watched and may_take(factory, "render_mode"):
            args = {**args, "render_mode": RENDER_MODE}
        return LocalEnv(factory, args, tolerant=self.tolerant, owns_process=owns_process)
