"""Which tasks, and which ways to run, each exploration method and agent network serves."""

from demar_core.entities import EntityLayout
from demar_core.errors import SettingsError
from demar_core.settings import Settings
from demar_core.settings.learner import ENTITY_AGENTS
from demar_core.task import TaskSpec

_UNIT_BLOCKS = ("moves", "enemies", "allies", "own")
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
    if settings.learner.agent in ENTITY_AGENTS:
        checked_layout(spec, settings)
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


def checked_layout(spec: TaskSpec, settings: Settings) -> EntityLayout:
    layout, agent = spec.entities, f"learner.agent={settings.learner.agent}"
    if layout is None:
        raise SettingsError(
            f"{agent} must know where each unit sits in an observation, and {settings.task} has no such "
            "entity layout. The battle/ tasks have one, and so have smac: and smacv2: with their usual "
            "observations. Use learner.agent=gru."
        )
    blocks = layout.observation
    if missing := [name for name in _UNIT_BLOCKS if name not in blocks]:
        raise SettingsError(f"{agent} needs the block '{missing[0]}' in the task's entity layout.")
    needs = {
        "blocks that lie within the observation": layout.observation_size <= spec.observation.size,
        "one block of moves and one of own features": blocks["moves"].count == blocks["own"].count == 1,
        "every other agent as an ally": blocks["allies"].count == spec.agents - 1,
        "an action per enemy, after the agent's own": 0 < blocks["enemies"].count < spec.actions,
    }
    if unmet := [need for need, is_met in needs.items() if not is_met]:
        raise SettingsError(f"{agent} needs an entity layout with {unmet[0]}.")
    if settings.learner.dueling:
        raise SettingsError(f"learner.dueling=true needs learner.agent=gru or mlp, not {agent}.")
    return layout


def check_cluster(settings: Settings) -> None:
    if reason := _EMBEDDED_ONLY.get(settings.explore):
        raise SettingsError(
            f"--explore {settings.explore} cannot run as a cluster: {reason}. "
            "Use demar train without --actors."
        )
