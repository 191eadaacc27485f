"""`demar.train`: from a task and settings to a finished run folder."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from demar.resolve import default_folder, resolve
from demar_coordinator.coordinator import Metrics
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import RunFolderError
from demar_envs.registry import open_task


@dataclass(frozen=True)
class Result:
    """A finished run. It can stand wherever the path of its folder can."""

    path: Path
    report: Path
    metrics: list[Metrics] = field(repr=False)
    """The rows of `metrics.jsonl`."""

    def __fspath__(self) -> str:
        return str(self.path)


def train(
    task: str,
    *,
    config: str | PathLike[str] | None = None,
    out: str | PathLike[str] | None = None,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Train on `task`, or resume the run in `out`. Progress goes to standard error.

    Settings override those in the YAML file `config`. They may be nested, as in
    `train("grid/pass", method="vdn", learner={"gamma": 0.9})`, or dotted, as in `**{"learner.gamma": 0.9}`.
    """
    return train_with(task, config, out, settings, progress)


def train_with(
    task: str,
    config: str | PathLike[str] | None,
    out: str | PathLike[str] | None,
    explicit: Mapping[str, Any],
    progress: bool,
) -> Result:
    """Everything that can be refused is refused before the folder is made or changed."""
    settings = resolve(task, None if config is None else Path(config).expanduser(), explicit)
    folder = RunFolder(default_folder(settings) if out is None else Path(out).expanduser())
    try:
        folder.check(settings)
        with closing(open_task(settings.task, settings.env.args, settings.env.max_steps)) as env:
            from demar.embedded import train_embedded  # PyTorch takes a second to load

            metrics = train_embedded(env, settings, folder, progress)
    except OSError as error:
        raise RunFolderError(f"Cannot use {error.filename or folder.path}: {error.strerror}.") from error
    return Result(folder.path, folder.report, metrics)
