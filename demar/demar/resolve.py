"""A run's settings from its layers: defaults, task, method, exploration, file, then explicit values."""

import json
import re
from collections.abc import Mapping
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any

from demar.presets.explorations import EXPLORATIONS
from demar.presets.methods import OWN_MIXER, method_preset
from demar.presets.tasks import task_preset
from demar_core.errors import SettingsError
from demar_core.parsing import fields_of, parse
from demar_core.parts import names_a_part
from demar_core.settings import PARTS, Settings
from demar_core.yaml_text import read_settings_file

_GROUPS = {key.rpartition(".")[0] for key, _ in fields_of(Settings)}
_GROUPS |= {"env.args", *(f"learner.{name}_args" for name in PARTS)}


def resolve(task: str, config: str | PathLike[str] | None, explicit: Mapping[str, Any]) -> Settings:
    """The file and `explicit` may each use nested or dotted keys."""
    from_file = {} if config is None else flat_settings(read_settings_file(Path(config).expanduser()))
    given = flat_settings(explicit)
    if given.get("task", task) != task or from_file.get("task", task) != task:
        raise SettingsError(f"The settings are for the task {(from_file | given)['task']}, not {task}.")
    given = from_file | given
    preset = task_preset(task, sparse=given.get("env.args.sparse") is True)
    chosen = preset | given
    preset = preset | method_preset(str(chosen.get("method")), task)
    preset = preset | EXPLORATIONS.get(str(chosen.get("explore")), {})
    if names_a_part(str(chosen.get("learner.mixer"))):
        preset = preset | OWN_MIXER
    settings = parse(Settings, _nested(preset | given | {"task": task}))
    for part in settings.learner.parts().values():
        part.file()  # a missing one is refused before PyTorch loads
    return settings


def default_folder(settings: Settings) -> Path:
    """A folder of the experiment's own, so that the same command resumes and another one does not collide."""
    experiment, usual = settings.experiment(), resolve(settings.task, None, {}).experiment()
    changes = {
        key: value for key, value in experiment.items() if key == "task" or usual.get(key, ...) != value
    }
    digest = sha256(json.dumps(changes, sort_keys=True).encode()).hexdigest()[:6]
    name = re.sub(r"\W+", "-", settings.task)[-60:].strip("-")
    return Path("runs") / f"{name}-{settings.method}-seed{settings.seed}-{digest}"


def flat_settings(values: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Dotted keys, down to each setting or argument. An empty group says nothing."""
    flat: dict[str, Any] = {}
    for name, value in values.items():
        key = f"{prefix}{name}"
        is_group = key in _GROUPS and isinstance(value, Mapping | None)
        entries = flat_settings(value or {}, f"{key}.") if is_group else {key: value}
        if repeated := flat.keys() & entries.keys():
            raise SettingsError(f"{min(repeated)} is given twice.")
        flat |= entries
    return flat


def _nested(flat: dict[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in flat.items():
        *parents, name = key.split(".")
        branch = nested
        for depth, parent in enumerate(parents):
            inner = branch.get(parent, {})
            if not isinstance(inner, dict):
                raise SettingsError(f"{key} cannot be set: {'.'.join(parents[: depth + 1])} is {inner!r}.")
            branch[parent] = dict(inner)  # a copy, since it may be the caller's
            branch = branch[parent]
        branch[name] = value
    return nested
