"""`demar.evaluate`: a saved team's greedy episodes, and their means with intervals."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from numbers import Integral
from os import PathLike
from typing import Any

from demar.intervals import Estimate, mean_estimate, share_estimate
from demar.saved_team import load_team
from demar.training import open_environment
from demar_coordinator.results import episode_figures
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import RunFolderError, SettingsError, TaskError
from demar_core.parsing import parse
from demar_core.seeding import Stream
from demar_core.settings import EnvSettings, Settings
from demar_core.task import VectorEnv
from demar_envs.builtin import BUILTIN_TASKS

MOST_EPISODES = 1_000_000
_BUILTIN_SLOTS = 128  # a slot of a built-in task costs next to nothing


@dataclass(frozen=True)
class Evaluation:
    step: int
    """How far the run had come when the weights were saved."""
    member: int
    summary: dict[str, Estimate]
    """The mean return, length, success and other `info` values."""
    rows: list[dict[str, float]] = field(repr=False)
    """One for each episode."""


def evaluate(
    run: str | PathLike[str],
    *,
    episodes: int = 100,
    seed: int = 0,
    snapshot: str | int | None = None,
    member: int | None = None,
    env_args: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
) -> Evaluation:
    """Play greedily on the CPU. A seed gives the same starts for every run, and not those of training.

    `env_args` replace some of the run's, and must leave the task's sizes as they are.
    """
    _check_whole("episodes", episodes, 1, MOST_EPISODES)
    _check_whole("seed", seed, 0, 2**63 - 1)
    team = load_team(run, snapshot, member)
    settings = _changed(team.settings, env_args or {}, max_steps)
    from demar_actor.actor import Actor
    from demar_networks.threads import cpu_threads

    with _open(settings) as env, cpu_threads(1):
        if env_args and (changed := env.spec.differences(team.spec)):
            raise SettingsError(
                f"These env.args change the task's {changed}, so the team's networks do not fit."
            )
        team.folder.check_task(env.spec)
        played = Actor(env, settings).evaluate(team.weights, (seed, Stream.TEST), episodes)
        figures = [episode_figures(episode) for episode in played]

    if any("success" in row for row in figures) or _reports_success(team.folder):
        # An episode that reports no success had none.
        figures = [row | {"success": row.get("success", 0.0)} for row in figures]
    summary = {
        name: (share_estimate if name == "success" else mean_estimate)(
            [row[name] for row in figures if name in row]
        )
        for name in dict.fromkeys(name for row in figures for name in row)
    }
    rows = [{"episode": number, "member": team.member} | row for number, row in enumerate(figures)]
    return Evaluation(team.step, team.member, summary, rows)


def _reports_success(folder: RunFolder) -> bool:
    """A task may mention success only when there is one. The team plays on if its metrics are damaged."""
    with suppress(OSError, RunFolderError):
        return any("success" in row for row in folder.read_metrics()[-1:])
    return False


def _open(settings: Settings) -> AbstractContextManager[VectorEnv]:
    try:
        return open_environment(settings)
    except TaskError as error:
        raise TaskError(f"Cannot open the run's task, {settings.task}, to evaluate it. {error}") from error


def _changed(settings: Settings, args: Mapping[str, Any], max_steps: int | None) -> Settings:
    env = settings.env.model_dump() | {"args": settings.env.args | dict(args)}
    if max_steps is not None:
        env["max_steps"] = max_steps
    slots = _BUILTIN_SLOTS if settings.task in BUILTIN_TASKS else settings.actor.envs
    actor = settings.actor.model_copy(update={"envs": slots})
    return settings.model_copy(update={"env": parse(EnvSettings, env, prefix="env."), "actor": actor})


def _check_whole(name: str, value: Any, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise SettingsError(f"{name}={value!r}: should be a whole number from {least} to {most:,}.")
