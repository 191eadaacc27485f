"""From an environment's own observations to the arrays that a team was trained on."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any, Protocol

from pydantic import TypeAdapter

from demar_core.settings import EnvSettings
from demar_core.task import Frame, TaskSpec
from demar_envs.builtin import BUILTIN_TASKS, MASKED_TASKS, open_builtin
from demar_envs.builtin_translator import BuiltinTranslator
from demar_envs.described import AgentDescription
from demar_envs.outside.reading import read_instance, read_task
from demar_envs.parallel_view import make_env
from demar_envs.registry import check_name
from demar_envs.workers.plain_data import packed, unpacked
from demar_envs.workers.worker import Worker, find_interpreter
from demar_envs.zoo.reading import agents_of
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


def open_translator(task: str, settings: EnvSettings, trained_on: TaskSpec, env: Any = None) -> Translator:
    """A user's or an installed environment is opened for its spaces, unless `env` is an instance of it."""
    if task in MASKED_TASKS:
        return _translator_for(read_instance(make_env(task, **settings.args)))
    if task in BUILTIN_TASKS:
        with closing(open_builtin(task, settings.args)) as builtin:
            return BuiltinTranslator(builtin.spec)
    if (prefix := task.partition(":")[0]) in ("smac", "smacv2", "grf"):  # no game is needed for their sizes
        return ZooTranslator.of_arrays(trained_on, needs_masks=prefix != "grf")
    if env is not None:
        return _translator_for(read_instance(env))
    check_name(task)
    return _translator_for(
        _read_elsewhere(task, settings) if settings.python else read_task(task, settings.args)
    )


def _read_elsewhere(task: str, settings: EnvSettings) -> dict[str, Any]:
    worker = Worker(find_interpreter(settings.python))
    try:
        worker.send(
            "Starting the environment", settings.deadline, call="read", task=task, args=packed(settings.args)
        )
        return unpacked(worker.receive()["reading"])
    finally:
        worker.kill()


def _translator_for(reading: dict[str, Any]) -> Translator:
    spec = TypeAdapter(TaskSpec).validate_python(reading["spec"])
    if "agents" not in reading:
        return ZooTranslator.of_arrays(spec)
    return ZooTranslator(spec, agents_of(reading), reading["needs_masks"], reading["takes_lists"])
