"""`demar.train`: from a task and settings to a finished run folder."""

from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from demar.resolve import default_folder, resolve
from demar.trackers import check_trackers
from demar_coordinator.coordinator import Metrics
from demar_coordinator.run_folder import RunFolder, file_errors
from demar_core.errors import SettingsError
from demar_core.families import check_cluster, check_family
from demar_core.settings import Settings
from demar_core.task import VectorEnv
from demar_envs.registry import open_task

MOST_LOCAL_ACTORS = 1024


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
    actors: int | None = None,
    progress: bool = True,
    **settings: Any,
) -> Result:
    """Train on `task`, or resume the run in `out`. Progress goes to standard error.

    With `actors`, the run is a cluster of local processes; otherwise it is embedded in this one.
    Settings override those in the YAML file `config`. They may be nested, as in
    `train("grid/pass", method="vdn", learner={"gamma": 0.9})`, or dotted, as in `**{"learner.gamma": 0.9}`.
    """
    return train_with(resolve(task, config, settings), out, actors, progress)


def train_with(
    settings: Settings, out: str | PathLike[str] | None, actors: int | None, progress: bool
) -> Result:
    """Everything that can be refused is refused before the folder is made or changed."""
    folder = folder_for(settings, out)
    if actors is not None and (type(actors) is not int or not 1 <= actors <= MOST_LOCAL_ACTORS):
        raise SettingsError(f"--actors {actors!r}: should be a whole number from 1 to {MOST_LOCAL_ACTORS}.")
    if actors is not None:
        check_cluster(settings)
    if actors is None and settings.replay.redis_url:
        raise SettingsError("replay.redis_url is only used with --actors.")
    with file_errors(folder.path):
        # Imported late: PyTorch takes a second to load.
        if actors is None:
            with open_environment(settings) as env:
                from demar.embedded import train_embedded

                train_embedded(env, settings, folder, progress)
        else:
            from demar.cluster.local import train_locally

            train_locally(settings, folder, actors, progress)
        return Result(folder.path, folder.report, folder.read_metrics())


def folder_for(settings: Settings, out: str | PathLike[str] | None) -> RunFolder:
    """A folder that may take this run."""
    check_trackers(settings)
    folder = RunFolder(default_folder(settings) if out is None else Path(out).expanduser())
    with file_errors(folder.path):
        folder.check(settings)
        folder.failure()  # a damaged record is refused now, and not by the report after a save
    return folder


def open_environment(settings: Settings) -> AbstractContextManager[VectorEnv]:
    """The task, if its exploration method and agent network can serve it."""
    with ExitStack() as if_refused:
        env = if_refused.enter_context(closing(open_task(settings.task, settings.env)))
        check_family(env.spec, settings)
        if_refused.pop_all()
    return closing(env)
