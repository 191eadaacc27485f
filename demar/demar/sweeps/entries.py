"""The runs that a sweep file stands for, each with its settings and its folder."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

from demar.resolve import resolve
from demar.sweeps.file import MOST_ENTRIES, Layer, SweepFile, located
from demar_core.errors import SettingsError
from demar_core.settings import Settings

_DEFAULTS = Settings(task="").experiment()
_TOO_MANY = f"A sweep may have at most {MOST_ENTRIES:,} entries, and this one has more. Split it."


@dataclass(frozen=True)
class Entry:
    index: int
    task: str
    """The task's name in the file."""
    label: str
    """The method, exploration, variant and grid values, for legends."""
    settings: Settings
    path: Path
    """Its run folder. The folder above holds the seeds of one experiment."""

    @property
    def title(self) -> str:
        return f"{self.task}, {self.label}, seed {self.settings.seed}"


@dataclass(frozen=True)
class _Combination:
    task: str
    label: str
    settings: Settings
    seeds: list[int]


def expand(sweep: SweepFile, out: Path) -> list[Entry]:
    """Every first seed comes before any second one, so added seeds leave earlier indices as they are."""
    # Found by digest, so that a run outlasts a change of its name.
    stored = {path.name.rpartition("-")[2]: path for path in sorted(out.glob("*/*-*"))}
    by_digest: dict[str, _Combination] = {}
    runs: list[tuple[int, _Combination, Path]] = []
    for each in _combinations(sweep):
        digest = digest_of(each.settings)
        if (twin := by_digest.setdefault(digest, each)) is not each:
            raise SettingsError(
                f"'{twin.task}, {twin.label}' and '{each.task}, {each.label}' are the same experiment: "
                "no setting that defines a run differs. Remove one, or skip it with a case."
            )
        home = stored.get(digest) or out / slug(each.task) / f"{slug(each.label)}-{digest}"
        runs += [(place, each, home) for place in range(len(each.seeds))]
        if len(runs) > MOST_ENTRIES:
            raise SettingsError(_TOO_MANY)
    if not runs:
        raise SettingsError("The sweep has no entries.")
    entries = []
    for index, (place, each, home) in enumerate(sorted(runs, key=lambda run: run[0])):
        settings = each.settings.model_copy(update={"seed": each.seeds[place]})
        entries.append(Entry(index, each.task, each.label, settings, home / f"seed{settings.seed}"))
    return entries


def _combinations(sweep: SweepFile) -> Iterator[_Combination]:
    if math.prod(len(values) for values in (*sweep.axes.values(), *sweep.grid.values())) > MOST_ENTRIES:
        raise SettingsError(_TOO_MANY)
    for chosen in product(*sweep.axes.values()):
        names = dict(zip(sweep.axes, chosen, strict=True))
        cases = [case for case in sweep.cases if case.applies_to(names)]
        if any(case.skip for case in cases):
            continue
        seeds = [sweep.seeds, *(case.seeds for case in cases if case.seeds)][-1]
        named = {axis: sweep.axes[axis][name] for axis, name in names.items()}
        variant = named.pop("variant", {})  # after the cases, so that an ablation undoes what they tune
        layers = [sweep.settings, *named.values(), *(case.settings for case in cases), variant]
        common = {key: value for layer in layers for key, value in layer.items()}
        for values in product(*sweep.grid.values()):
            point = dict(zip(sweep.grid, values, strict=True))
            words = [*chosen[1:], *_point_words(point)]
            with located(", ".join([names["task"], *words])):
                settings = _resolved(common | point | sweep.overrides)
            yield _Combination(names["task"], ", ".join(words) or settings.method, settings, seeds)


def _resolved(layer: Layer) -> Settings:
    settings = resolve(str(layer["task"]), None, layer)
    if settings.replay.redis_url:
        raise SettingsError("replay.redis_url is of no use in a sweep, whose entries run embedded.")
    return settings


def _point_words(point: dict[str, Any]) -> list[str]:
    """Such as `gamma=0.9`. Keys are given in full where their last parts would not tell them apart."""
    short = [key.rpartition(".")[2] for key in point]
    names = short if len(set(short)) == len(short) else list(point)
    return [f"{name}={value}" for name, value in zip(names, point.values(), strict=True)]


def digest_of(settings: Settings) -> str:
    """Of what defines the experiment. Defaults are left out, so that a release's new settings keep it."""
    changes = {key: value for key, value in settings.experiment().items() if _DEFAULTS.get(key, ...) != value}
    return sha256(json.dumps(changes, sort_keys=True).encode()).hexdigest()[:12]


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name)[-48:].strip("-.") or "run"
