"""From an environment's own observations to the arrays that a team was trained on."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any, Protocol

from demar_core.task import Frame, TaskSpec
from demar_envs.builtin import BUILTIN_TASKS, MASKED_TASKS, open_builtin
from demar_envs.builtin_translator import BuiltinTranslator
from demar_envs.described import AgentDescription
from demar_envs.outside.families import is_gym, is_pymarl
from demar_envs.outside.instances import Instances
from demar_envs.outside.pymarl import read_spec
from demar_envs.outside.recipe import find_factory
from demar_envs.parallel_view import make_env
from demar_envs.registry import check_name
from demar_envs.zoo.gym import GymAsParallel
from demar_envs.zoo.translator import ZooTranslator


class Translator(Protocol):
    spec: TaskSpec
    takes_lists: bool
    """Whether the environment itself gives observations by position, and not by name."""

    @property
    def first_actions(self) -> Mapping[Any, int]:
        """Every possible agent, in the order of a frame's rows, and its lowest action."""

    def description(self) -> list[AgentDescription]:
        """What `frame` does for each agent, as plain data."""

    def frame(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None) -> Frame:
        """One slot with `obs` and `legal` filled in, from the observations of known agents in play."""


def open_translator(task: str, args: Mapping[str, Any], trained_on: TaskSpec, env: Any = None) -> Translator:
    """A user's or an installed environment is opened for its spaces, unless `env` is an instance of it."""
    if task in MASKED_TASKS:
        return ZooTranslator.of(make_env(task, **args))
    if task in BUILTIN_TASKS:
        with closing(open_builtin(task, args)) as builtin:
            return BuiltinTranslator(builtin.spec)
    if (prefix := task.partition(":")[0]) in ("smac", "smacv2", "grf"):  # these may live in another Python
        return ZooTranslator.of_arrays(trained_on, needs_masks=prefix != "grf")
    if env is not None:
        return _translator_for(env)
    check_name(task)
    with closing(Instances(find_factory(task), args)) as instances:
        return _translator_for(instances.make(seed=0))


def _translator_for(env: Any) -> Translator:
    if is_pymarl(env):
        return ZooTranslator.of_arrays(read_spec(env))
    return ZooTranslator.of(GymAsParallel(env) if is_gym(env) else env)
