"""Finds run folders and reads what a comparison needs of each. Changes nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
from pydantic import BaseModel, ValidationError

from demar_coordinator.coordinator import Metrics
from demar_coordinator.run_folder import Failure, RunFolder, file_errors
from demar_coordinator.solving import has_stayed_solved
from demar_core.arrays import Array, State
from demar_core.errors import DivergedError, RunFolderError
from demar_core.settings import Settings

_ENTRY = "entry.json"
_SIGNS_OF_TRAINING = ("metrics.jsonl", "checkpoint/manifest.json")
_SIGNS_OF_A_RUN = (_ENTRY, "versions.json", *_SIGNS_OF_TRAINING)

PROBLEMS = ("diverged", "failed", "unfinished")


class Entry(BaseModel):
    """What a sweep notes in a run's folder before it starts."""

    label: str
    task: str
    seed: int


@dataclass(frozen=True, eq=False)
class Run:
    path: Path
    seed: int
    entry: Entry | None
    failure: Failure | None
    settings: Settings | None = None
    """None for a sweep's entry that never trained."""
    steps: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    """Of each evaluation: [T]."""
    metrics: dict[str, Array] = field(default_factory=dict)
    """[T] each: NaN where there was no value yet, and infinite where it was not finite."""
    selection: Array | None = None
    """A population's probabilities [T, M]."""
    heat: Array | None = None
    is_solved: bool = False
    """Whether it has met its `evaluation.stop_after`."""

    @property
    def last_step(self) -> int:
        return int(self.steps.max(initial=0))

    @property
    def members(self) -> int:
        """How many have a heat map or selection probabilities."""
        return (
            len(self.heat)
            if self.heat is not None
            else 0
            if self.selection is None
            else self.selection.shape[1]
        )

    @property
    def status(self) -> str:
        if self.failure:
            return ending(self.failure)
        is_whole = self.settings and self.last_step >= self.settings.steps
        return "finished" if is_whole or self.is_solved else "unfinished"

    @property
    def left_range_at(self) -> int | None:
        """The first evaluation at which Q was outside what the rewards allow."""
        outside = np.flatnonzero(self.metrics.get("q_out_of_range", np.zeros(0)) > 0)
        return int(self.steps[outside[0]]) if outside.size else None

    @property
    def reach(self) -> int:
        """The step up to which its outcome is known."""
        return self.settings.steps if self.settings and self.status != "unfinished" else self.last_step


def ending(failure: Failure) -> str:
    return "diverged" if failure.kind == DivergedError.__name__ else "failed"


def read_runs(paths: Iterable[Path]) -> list[Run]:
    """The runs at or below `paths`, each once."""
    folders: dict[Path, Path] = {}
    for path in paths:
        with file_errors(path):
            if not path.is_dir():
                reason = "it is a file" if path.exists() else "it does not exist"
                raise RunFolderError(f"{path} is not a run folder: {reason}.")
            if not (found := _folders_below(path, set())):
                raise RunFolderError(f"{path} is not a run folder, and holds none.")
        for folder in found:
            folders.setdefault(folder.resolve(), folder)
    return [_read(folder) for folder in folders.values()]


def _folders_below(path: Path, visited: set[Path]) -> list[Path]:
    if path.resolve() in visited:  # links may form a loop
        return []
    visited.add(path.resolve())
    if _holds_any(path, _SIGNS_OF_A_RUN):
        return [path]
    inner = sorted(child for child in path.iterdir() if child.is_dir() and not child.name.startswith("."))
    return [folder for child in inner for folder in _folders_below(child, visited)]


def _holds_any(path: Path, names: Iterable[str]) -> bool:
    return any((path / name).exists() for name in names)


def _read(path: Path) -> Run:
    folder = RunFolder(path)
    with file_errors(path):
        entry, failure = _entry(path / _ENTRY), folder.failure()
        if entry and not _holds_any(path, (folder.config.name, *_SIGNS_OF_TRAINING)):
            return Run(path, entry.seed, entry, failure)
        settings, saved, rows = folder.settings(), _saved(folder), folder.read_metrics()
    if saved.get("history") and not rows:
        raise RunFolderError(f"The run in {path} has lost its {folder.metrics.name}.")
    try:
        columns, is_solved = _columns(rows), has_stayed_solved(rows, settings.evaluation.stop_after)
        return Run(path, settings.seed, entry, failure, settings, *columns, saved.get("heat"), is_solved)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise RunFolderError(
            f"{folder.metrics} is damaged: its rows should hold numbers, with steps that rise."
        ) from None


def _entry(path: Path) -> Entry | None:
    try:
        return Entry.model_validate_json(path.read_bytes()) if path.exists() else None
    except ValidationError:
        raise RunFolderError(f"{path} is damaged.") from None


def _saved(folder: RunFolder) -> State:
    if not folder.checkpoint.exists():
        return {}
    try:
        return folder.checkpoint.part("coordinator")
    except (RunFolderError, FileNotFoundError):  # a run that is training may just have replaced it
        return folder.checkpoint.part("coordinator")


def _columns(rows: list[Metrics]) -> tuple[Array, dict[str, Array], Array | None]:
    steps = np.array([row["step"] for row in rows], np.int64)
    if (np.diff(steps) <= 0).any():
        raise ValueError
    metrics = {}
    for name in dict.fromkeys(chain.from_iterable(rows)):
        if name not in ("step", "members"):
            column = [row.get(name) for row in rows]
            values = np.array(column, np.float64).reshape(len(rows))
            values[~np.isfinite(values) & [value is not None for value in column]] = np.inf
            metrics[name] = values
    selection = np.array([[member["selection"] for member in row.get("members", ())] for row in rows], float)
    return steps, metrics, selection if selection.size else None
