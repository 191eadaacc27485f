"""From PettingZoo's dictionaries to the arrays that a team was trained on."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any, Protocol

from demar_core.task import Frame, TaskSpec
from demar_envs.builtin import BUILTIN_TASKS, MASKED_TASKS, open_builtin
from demar_envs.builtin_translator import BuiltinTranslator
from demar_envs.described import AgentDescription
from demar_envs.parallel_view import make_env
from demar_envs.registry import find_factory
from demar_envs.zoo.instances import Instances
from demar_envs.zoo.translator import ZooTranslator


class Translator(Protocol):
    spec: TaskSpec

    @property
    def first_actions(self) -> Mapping[Any, int]:
        """Every possible agent, in the order of a frame's rows, and its lowest action."""

    def description(self) -> list[AgentDescription]:
        """What `frame` does for each agent, as plain data."""

    def frame(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None) -> Frame:
        """One slot with `obs` and `legal` filled in, from the observations of known agents in play."""


def open_translator(task: str, args: Mapping[str, Any], env: Any = None) -> Translator:
    """A PettingZoo task is opened for its spaces, unless `env` is an instance of it."""
    if task in MASKED_TASKS:
        return ZooTranslator(make_env(task, **args))
    if task in BUILTIN_TASKS:
        with closing(open_builtin(task, args)) as builtin:
            return BuiltinTranslator(builtin.spec)
    if env is not None:
        return ZooTranslator(env)
    with closing(Instances(find_factory(task), args)) as instances:
        return ZooTranslator(instances.get(0))
