"""A sweep file, read into the names and settings along each of its axes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from demar.resolve import flat_settings
from demar_core.errors import DemarError, SettingsError, unknown_name
from demar_core.parsing import parse
from demar_core.settings import Settings
from demar_core.yaml_text import read_settings_file

MOST_ENTRIES = 10_000

Layer = dict[str, Any]
"""Settings by dotted key."""

# Each section, and what a case calls one of its names. All but `variant` are settings too.
_AXES = {"tasks": "task", "methods": "method", "explorations": "explore", "variants": "variant"}
_SECTIONS = (*_AXES, "grid", "seeds", "settings", "cases")


@dataclass(frozen=True)
class Case:
    """What holds only for some combinations of names."""

    when: dict[str, list[str]]
    settings: Layer
    seeds: list[int] | None
    skip: bool

    def applies_to(self, names: Mapping[str, str]) -> bool:
        return all(names[axis] in chosen for axis, chosen in self.when.items())


@dataclass(frozen=True)
class SweepFile:
    axes: dict[str, dict[str, Layer]]
    """For `task`, and for `method`, `explore` and `variant` where given: each name's settings."""
    grid: dict[str, list[Any]]
    seeds: list[int]
    settings: Layer
    cases: list[Case]
    overrides: Layer


@contextmanager
def located(place: object) -> Iterator[None]:
    """Say where an error is."""
    try:
        yield
    except DemarError as error:
        raise type(error)(f"{place}: {error}") from None


def read_sweep(path: Path, overrides: Mapping[str, Any]) -> SweepFile:
    """`overrides` holds settings for every entry. It may also replace `seeds`, or choose among names."""
    sections = read_settings_file(path)
    with located(path):
        if misplaced := [name for name in sections if name in Settings.model_fields.keys() - _AXES.values()]:
            home = "seeds" if misplaced[0] == "seed" else "settings"
            raise SettingsError(f"'{misplaced[0]}' is not a section. It belongs under '{home}'.")
        _check_known("section", sections, _SECTIONS)
        axes = {axis: _axis(section, sections.get(section)) for section, axis in _AXES.items()}
        axes = {axis: named for axis, named in axes.items() if named}
        if "task" not in axes:
            raise SettingsError("A sweep needs tasks, as in `tasks: [grid/pass, mpe/simple_tag]`.")

        # A label would be wrong if a setting that it stands for came from elsewhere.
        homes = {axis: name for name, axis in _AXES.items() if axis in axes} | {"seed": "seeds"}
        for section, axis in _AXES.items():
            for name, layer in axes.get(axis, {}).items():
                with located(f"{section}: {name}"):
                    _check_free(layer.keys() - {axis}, homes)
        with located("grid"):
            grid = {key: _listed(values) for key, values in _layer(sections.get("grid"), homes).items()}
            if empty := [key for key, values in grid.items() if not values]:
                raise SettingsError(f"{empty[0]} has no values.")
        with located("settings"):
            settings = _layer(sections.get("settings"), homes)
        seeds, cases = read_seeds(sections.get("seeds")) or [0], []
        for number, case in enumerate(_listed(sections.get("cases") or []), 1):
            with located(f"case {number}"):
                cases.append(_case(case, axes, homes))

        given = dict(overrides)
        for section, axis in _AXES.items():
            if section in given:
                chosen = _chosen(axis, given.pop(section), axes)
                axes[axis] = {name: axes[axis][name] for name in chosen}
        if other_seeds := read_seeds(given.pop("seeds", None)):
            seeds, cases = other_seeds, [Case(case.when, case.settings, None, case.skip) for case in cases]
        given = _layer(given, homes)
        grid = {key: _listed(given.pop(key)) if key in given else values for key, values in grid.items()}
    return SweepFile(axes, grid, seeds, settings, cases, given)


def _axis(section: str, value: Any) -> dict[str, Layer]:
    """From a name, from `name: settings` lines, or from a list of either."""
    axis, named = _AXES[section], {}
    for item in [] if value is None else _listed(value):
        for key, values in item.items() if isinstance(item, dict) else [(item, None)]:
            with located(section):
                if (name := _name(key)) in named:
                    raise SettingsError(f"'{name}' is given twice.")
                with located(name):
                    named[name] = ({} if axis == "variant" else {axis: name}) | _layer(values, {})
    return named


def _case(value: Any, axes: dict[str, dict[str, Layer]], homes: dict[str, str]) -> Case:
    if not (isinstance(value, dict) and isinstance(value.get("when"), dict)):
        raise SettingsError("It needs a condition such as `when: {task: grid/pass, method: qmix}`.")
    _check_known("key", value, ("when", "settings", "seeds", "skip"))
    _check_known("condition", value["when"], axes)
    if not isinstance(skip := value.get("skip", False), bool):
        raise SettingsError(f"skip={skip!r}: should be true or false.")
    when = {axis: _chosen(axis, names, axes) for axis, names in value["when"].items()}
    return Case(when, _layer(value.get("settings"), homes), read_seeds(value.get("seeds")), skip)


def read_seeds(value: Any, first: int = 0) -> list[int] | None:
    """From a list, or from a count that starts at `first`."""
    if value is None:
        return None
    if re.fullmatch("[0-9]{1,18}", str(value)):
        value = list(range(first, first + min(int(value), MOST_ENTRIES + 1)))  # enough to be refused
    if not (isinstance(value, list) and value):
        raise SettingsError("seeds should be a count from 1, or a list such as [0, 1, 2].")
    with located("seeds"):
        seeds = [parse(Settings, {"task": "", "seed": seed}).seed for seed in value]
        [(seed, times)] = Counter(seeds).most_common(1)
        if times > 1:
            raise SettingsError(f"{seed} is given twice.")
    return seeds


def _layer(value: Any, homes: dict[str, str]) -> Layer:
    if not isinstance(value, Mapping | None):
        raise SettingsError(f"Expected settings as `key: value` lines, but got {value!r}.")
    layer = flat_settings(value or {})
    _check_free(layer, homes)
    return layer


def _chosen(axis: str, value: Any, axes: dict[str, dict[str, Layer]]) -> list[str]:
    if not (names := [_name(name) for name in _listed(value)]):
        raise SettingsError(f"The list names no {axis}.")
    _check_known(axis, names, axes.get(axis, {}))
    return names


def _name(value: Any) -> str:
    if type(value) not in (str, int, float) or not str(value).strip():
        raise SettingsError(f"{value!r} is not a name. Words such as no, on and null need quotes.")
    return str(value)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _check_known(kind: str, names: Iterable[Any], known: Iterable[str]) -> None:
    choices = set(known)
    for name in names:
        if name not in choices:
            raise SettingsError(unknown_name(kind, str(name), choices))


def _check_free(keys: Iterable[str], homes: dict[str, str]) -> None:
    if taken := homes.keys() & keys:
        raise SettingsError(f"{min(taken)} cannot be set here, since '{homes[min(taken)]}' chooses it.")
