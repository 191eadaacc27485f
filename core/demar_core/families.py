"""Which tasks, and which ways to run, each exploration method serves."""

from demar_core.errors import SettingsError
from demar_core.settings import Settings
from demar_core.task import TaskSpec

_NEED_REPEATS = {
    "count": "it counts them",
    "raw-count": "it counts them",
    "dvd": "the paper runs it with a count bonus",
    "erl": "the paper runs it on such tasks only",
}
_NEED_A_GRID = {
    "eiti": "it counts each agent's own cell, and takes moves to be deterministic",
    "cmae": "it returns to its goals by repeating stored actions, and takes moves to be deterministic",
}
_EMBEDDED_ONLY = {
    "erl": "a generation's episodes must all be in before the next is played",
    "cmae": "each round's goals are chosen from the round before",
}


def counts_states(spec: TaskSpec, settings: Settings) -> bool:
    return spec.discrete_states if settings.env.discrete_states is None else settings.env.discrete_states


def check_family(spec: TaskSpec, settings: Settings) -> None:
    name = settings.explore
    if name in _NEED_A_GRID and not spec.board:
        raise SettingsError(
            f"--explore {name} runs only on the grid/ tasks: {_NEED_A_GRID[name]}. Use --explore population."
        )
    if counts_states(spec, settings):
        return
    if name in _NEED_A_GRID:
        raise SettingsError(f"--explore {name} counts states, but env.discrete_states=false.")
    if name in _NEED_REPEATS:
        raise SettingsError(
            f"--explore {name} needs states that repeat exactly, since {_NEED_REPEATS[name]}, and this "
            "task's are real numbers. Use --explore population, or set env.discrete_states=true if they do "
            "repeat."
        )


def check_cluster(settings: Settings) -> None:
    if reason := _EMBEDDED_ONLY.get(settings.explore):
        raise SettingsError(
            f"--explore {settings.explore} cannot run as a cluster: {reason}. "
            "Use demar train without --actors."
        )
