"""`demar.load_policy`: a trained team that plays through PettingZoo's dictionaries."""

from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from demar_coordinator.run_folder import RunFolder
from demar_core.errors import RunFolderError, SettingsError, TaskError, unknown_name
from demar_core.messages import Weights
from demar_core.settings import Settings
from demar_envs.translators import Translator, open_translator
from demar_networks.team import Teams


class Policy:
    """One member's greedy team. It remembers the episode so far, so it plays one episode at a time."""

    def __init__(self, translator: Translator, settings: Settings, weights: Weights, member: int) -> None:
        self.member = member
        self._translator, self._weights = translator, weights
        self._teams = Teams(translator.spec, settings)
        self.reset()

    def reset(self) -> None:
        """Start an episode."""
        self._teams.begin(self._weights, np.array([self.member]))

    def act(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any] | None = None) -> dict[Any, int]:
        """Take one step: a legal action for each agent in `observations`. The others are out of play."""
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


def load_policy(run_dir: str | PathLike[str], *, member: int | None = None, env: Any = None) -> Policy:
    """The best member of the run's last checkpoint, or the given one, on the CPU.

    A PettingZoo task is opened to read its spaces. `env` is an instance to read instead; it is reset.
    """
    folder = RunFolder(Path(run_dir).expanduser())
    settings, saved = folder.settings(), folder.checkpoint.part("coordinator")
    weights = Weights(**saved["weights"])
    member = saved["best"] if member is None else _checked_member(member, len(weights.agents))
    translator = _translator(settings, env)
    folder.check_task(translator.spec)
    try:
        return Policy(translator, settings, weights, member)
    except RuntimeError as error:  # the weights do not divide into the layers
        raise RunFolderError(f"The networks in {folder.config} do not fit the saved weights.") from error


def _checked_member(member: Any, size: int) -> int:
    if isinstance(member, bool) or not isinstance(member, Integral) or not 0 <= int(member) < size:
        raise SettingsError(f"member={member!r}: should be an integer from 0 to {size - 1} in this run.")
    return int(member)


def _translator(settings: Settings, env: Any) -> Translator:
    try:
        return open_translator(settings.task, settings.env.args, env)
    except TaskError as error:
        if env is not None:
            raise
        raise TaskError(
            f"Cannot open the run's task, {settings.task}, to read its spaces. {error}\nLoad the policy in "
            "the directory where it was trained, or pass an instance: load_policy(run_dir, env=...)."
        ) from error
