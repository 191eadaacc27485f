"""Sorts runs into tasks, and within a task into variants that differ only in their seeds."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache

from demar.report.formats import setting
from demar.report.runs import Run
from demar.resolve import resolve
from demar_core.errors import RunFolderError
from demar_core.settings import Settings

Values = dict[str, str]
"""Settings as text, by dotted key."""

_DEFINE_A_TASK = ("env.args.", "env.max_steps", "env.reward_free", "env.noise")


@dataclass(frozen=True)
class Task:
    name: str
    variants: dict[str, list[Run]]
    """By label, each in the order of its seeds."""

    @property
    def runs(self) -> list[Run]:
        return [run for runs in self.variants.values() for run in runs]


def group(runs: list[Run]) -> list[Task]:
    trained = {run: run.settings for run in runs if run.settings}
    tasks = {run: _task_name(settings) for run, settings in trained.items()}
    labels = _labels(trained, tasks)
    for run in runs:
        if run.entry and not run.settings:
            tasks[run], labels[run] = _task_of_siblings(run, trained, tasks), run.entry.label

    grouped: dict[str, dict[str, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(runs, key=lambda run: (tasks[run], labels[run], run.seed)):
        variant = grouped[tasks[run]][labels[run]]
        if run.settings and (
            twins := [other for other in variant if other.settings and other.seed == run.seed]
        ):
            raise RunFolderError(
                f"{twins[0].path} and {run.path} have the same settings and seed, so they are not "
                "independent runs. Give only one of them."
            )
        variant.append(run)
    return [Task(name, dict(variants)) for name, variants in grouped.items()]


def changes(settings: Settings) -> Values:
    """Where the experiment departs from its task's preset for its method and exploration."""
    usual = _preset(settings.task, settings.method, settings.explore)
    return {key: value for key, value in _values(settings).items() if usual.get(key) != value}


@cache
def _preset(task: str, method: str, explore: str) -> Values:
    return _values(resolve(task, None, {"method": method, "explore": explore}))


def _values(settings: Settings) -> Values:
    return {key: setting(value) for key, value in settings.experiment().items() if key != "seed"}


def _task_name(settings: Settings) -> str:
    own = {key: value for key, value in changes(settings).items() if key.startswith(_DEFINE_A_TASK)}
    short = {key.split(".", 2)[-1]: own[key] for key in sorted(own)}
    return _with_settings(settings.task, short if len(short) == len(own) else dict(sorted(own.items())))


def _labels(trained: dict[Run, Settings], tasks: dict[Run, str]) -> dict[Run, str]:
    """A sweep's label or else the method, then the changes that tell a run from others on a task."""
    values = {run: _values(settings) for run, settings in trained.items()}
    unlabelled = _varying((tasks[run], values[run]) for run in trained if not run.entry)
    names = {}
    for run, settings in trained.items():
        explore = f" + {settings.explore}" if "explore" in unlabelled and settings.explore != "none" else ""
        names[run] = run.entry.label if run.entry else settings.method + explore
    namesakes = {
        name: _varying((tasks[run], values[run]) for run in trained if names[run] == name)
        for name in set(names.values())
    }
    labels = {}
    for run, settings in trained.items():
        varying = namesakes[names[run]] | (set() if run.entry else unlabelled - {"method", "explore"})
        own = {"method": settings.method, "explore": settings.explore} | changes(settings)
        labels[run] = _with_settings(names[run], {key: own[key] for key in own if key in varying})
    return labels


def _varying(runs: Iterable[tuple[Hashable, Values]]) -> set[str]:
    """The keys whose values differ between runs of the same task."""
    first: dict[Hashable, Values] = {}
    return {
        key for task, values in runs for key, _ in values.items() ^ first.setdefault(task, values).items()
    }


def _with_settings(name: str, values: Values) -> str:
    return " ".join([name, *(f"{key}={value}" for key, value in values.items())])


def _task_of_siblings(run: Run, trained: Iterable[Run], tasks: dict[Run, str]) -> str:
    """An entry that never trained has no `env.args`, so it joins the nearest entry that names its task."""
    assert run.entry
    siblings = [other for other in trained if other.entry and other.entry.task == run.entry.task]
    nearest = max(siblings, key=lambda other: len({*other.path.parents} & {*run.path.parents}), default=None)
    return tasks[nearest] if nearest else run.entry.task
