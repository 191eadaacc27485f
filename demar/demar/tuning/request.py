"""What a user asks `demar tune` for, checked."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from demar.resolve import flat_settings, resolve
from demar.sweeps.file import Layer, read_seeds
from demar.tuning.search import Candidate
from demar_core.errors import SettingsError
from demar_core.settings import LearnerSettings, Settings
from demar_core.yaml_text import read_settings_file

_FIRST_SEED, _SEEDS = 100, 2
_SEARCHED = {*Candidate().settings(), "learner.adaptive"}
_DEMAR_WITH_OTHER_NUMBERS = ("demar", "demar-auto", "qmix", "td3")


@dataclass(frozen=True)
class Request:
    given: Layer
    """The task, the method, and the user's settings but for those that are searched."""
    usual: Settings
    """Those, resolved with the task's own five numbers."""
    seeds: list[int]

    @property
    def usual_regularizer(self) -> float:
        return self.usual.learner.regularizer or LearnerSettings().regularizer


def read_request(task: str, config: str | PathLike[str] | None, explicit: Mapping[str, Any]) -> Request:
    """A file's searched settings are replaced, so that the `config.yaml` of a run that blew up will do."""
    from_file = {} if config is None else flat_settings(read_settings_file(Path(config).expanduser()))
    typed = flat_settings(explicit)
    wanted_seeds = typed.pop("seeds", None)
    if searched := _SEARCHED & typed.keys():
        raise SettingsError(f"{min(searched)} cannot be set, since the search chooses it.")
    if "seed" in typed:
        raise SettingsError("seed cannot be set. Give the trials' seeds as in seeds=3 or seeds=[100,101].")
    given = {key: value for key, value in (from_file | typed).items() if key not in _SEARCHED}
    if (method := given.pop("method", "demar")) not in _DEMAR_WITH_OTHER_NUMBERS:
        raise SettingsError(f"The search is for DEMAR's settings, not those of {method}. Try demar sweep.")
    if (mixer := given.get("learner.mixer")) in ("vdn", "none"):
        raise SettingsError(
            f"learner.mixer={mixer} has no weights to copy or regularise, so there is no search."
        )
    given = {"task": task, "method": "demar"} | given
    usual = resolve(task, None, given)
    return Request(given, usual, _seeds(wanted_seeds, usual.seed))


def _seeds(wanted: Any, training_seed: int) -> list[int]:
    """Settings that were picked on a seed would flatter a run of that seed."""
    seeds = read_seeds(_SEEDS if wanted is None else wanted, _FIRST_SEED) or []
    if training_seed not in seeds:
        return seeds
    if isinstance(wanted, list):
        raise SettingsError(
            f"seeds: {training_seed} is the seed of training itself. Tune on others, such as 100."
        )
    return [seed + (seed >= training_seed) for seed in seeds]
