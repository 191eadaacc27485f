"""The tasks that `grf:` names."""

from collections.abc import Callable

from demar_core.errors import TaskError, unknown_name
from demar_envs.football.academy import Academy
from demar_envs.football.engine import Engine
from demar_envs.football.scenarios import SCENARIOS

FOOTBALL_TASKS = tuple(SCENARIOS)


def factory(name: str) -> Callable[..., Academy]:
    if name not in SCENARIOS:
        raise TaskError(unknown_name("football task", name, FOOTBALL_TASKS))

    def make(render_mode: str | None = None) -> Academy:
        """Pictures cost nothing until they are asked for, so `render_mode` changes nothing."""
        return Academy(SCENARIOS[name], Engine(SCENARIOS[name]))

    return make
