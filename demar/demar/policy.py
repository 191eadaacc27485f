"""`demar.load_policy`: a trained team that plays from an environment's own observations."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, overload

import numpy as np

from demar.saved_team import SavedTeam, load_team
from demar_core.errors import TaskError, unknown_name
from demar_envs.translators import Translator, open_translator
from demar_envs.zoo.gym import by_agent, mask_infos
from demar_envs.zoo.layout import MASK_KEY
from demar_networks.team import Teams


class Policy:
    """One member's greedy team. It remembers the episode so far, so it plays one episode at a time."""

    def __init__(self, translator: Translator, team: SavedTeam) -> None:
        self.member = team.member
        self._translator, self._weights = translator, team.weights
        self._teams = Teams(team.spec, team.settings)
        self.reset()

    def reset(self) -> None:
        """Start an episode."""
        self._teams.begin(self._weights, np.array([0]))

    @overload
    def act(
        self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None = None
    ) -> dict[Any, int]: ...

    @overload
    def act(self, observations: Sequence[Any], infos: Any = None) -> list[int]: ...

    def act(self, observations: Any, infos: Any = None) -> dict[Any, int] | list[int]:
        """Take one step: a legal action for each agent in `observations`. The others are out of play.

        For an environment that gives lists, `infos` is the list of masks or an `info` that holds it.
        """
        if not self._translator.takes_lists or isinstance(observations, Mapping):
            return self._act(observations, infos)
        names = list(self._translator.first_actions)
        masks = infos.get(MASK_KEY) if isinstance(infos, Mapping) else infos
        infos = None if masks is None else mask_infos(names, masks)
        return list(self._act(by_agent(names, "observations", observations), infos).values())

    def _act(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None) -> dict[Any, int]:
        first_actions = self._translator.first_actions
        for name, value in (("observations", observations), ("infos", {} if infos is None else infos)):
            if not isinstance(value, Mapping):
                raise TaskError(f"act() takes {name} as a dict by agent, not {type(value).__name__}.")
        for agent in observations:
            if agent not in first_actions:
                raise TaskError(unknown_name("agent", str(agent), map(str, first_actions)))
        frame = self._translator.frame(observations, infos)
        chosen = self._teams.choose(self._teams.q_values(frame.obs), frame.legal)[0].tolist()
        return {
            agent: first + index
            for (agent, first), index in zip(first_actions.items(), chosen, strict=True)
            if agent in observations
        }


def load_policy(
    run_dir: str | PathLike[str],
    *,
    snapshot: str | int | None = None,
    member: int | None = None,
    env: Any = None,
) -> Policy:
    """The best member, or the given one, on the CPU. `snapshot` is `best` or a step; else the checkpoint.

    An outside task is opened to read its spaces. `env` is an instance to read instead; it is reset.
    """
    team = load_team(run_dir, snapshot, member)
    translator = _translator(team, env)
    team.folder.check_task(translator.spec)
    return Policy(translator, team)


def _translator(team: SavedTeam, env: Any) -> Translator:
    settings = team.settings
    try:
        return open_translator(settings.task, settings.env, team.spec, env)
    except TaskError as error:
        if env is not None:
            raise
        raise TaskError(
            f"Cannot open the run's task, {settings.task}, to read its spaces. {error}\nLoad the policy in "
            "the directory where it was trained, or pass an instance: load_policy(run_dir, env=...)."
        ) from error
