"""`demar.sweep`: from a sweep file to a folder of runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from demar.sweeps import records
from demar.sweeps.display import SweepDisplay, summary
from demar.sweeps.entries import expand
from demar.sweeps.file import located, read_sweep
from demar.sweeps.machine import Machine
from demar.sweeps.pool import Pool
from demar.sweeps.records import Status
from demar_coordinator.run_folder import file_errors
from demar_core.errors import RunFolderError, SettingsError

MOST_JOBS = 256  # each takes three of the 1,024 files that a process may usually have open


@dataclass(frozen=True)
class SweepResult:
    """Where a sweep stands. It can stand wherever the path of its folder can."""

    path: Path
    statuses: list[Status] = field(repr=False)
    """One for each entry, by index."""
    stale: list[Path] = field(repr=False)
    """Runs in the folder that the sweep no longer names."""

    def __fspath__(self) -> str:
        return str(self.path)

    def summary(self) -> str:
        return summary(self.path, self.statuses, self.stale)


def sweep(
    file: str | PathLike[str],
    *,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    index: int | None = None,
    list_only: bool = False,
    progress: bool = True,
    **overrides: Any,
) -> SweepResult:
    """Run what is left of the sweep in `file`, or only its entry `index`. With `list_only`, run nothing.

    An entry that fails or diverges raises nothing: the result says how each one ended.
    `overrides` are settings for every entry, as in `train`; `seeds`; or a choice of the file's `tasks`,
    `methods`, `explorations` or `variants`.
    """
    return sweep_with(file, out, overrides, jobs, index, list_only, progress)


def sweep_with(
    file: str | PathLike[str],
    out: str | PathLike[str] | None,
    overrides: Mapping[str, Any],
    jobs: int | None,
    index: int | None,
    list_only: bool,
    progress: bool,
) -> SweepResult:
    """Everything that can be refused is refused before a folder is made or changed."""
    check_jobs(jobs)
    source = Path(file).expanduser()
    folder = Path("runs") / source.stem if out is None else Path(out).expanduser()
    described = read_sweep(source, overrides)
    with file_errors(folder), located(source):
        check_folder(folder)
        entries = expand(described, folder)
        if index is not None:
            if type(index) is not int or not 0 <= index < len(entries):
                raise SettingsError(f"--index {index!r}: the entries are numbered 0 to {len(entries) - 1}.")
            entries = [entries[index]]
        stale = records.stale_entries(folder, entries) if index is None else []
        statuses = [records.status_of(entry) for entry in entries]
        if not list_only:
            statuses = _run(statuses, folder, jobs, index is not None, SweepDisplay(progress))
    return SweepResult(folder, statuses, stale)


def check_jobs(jobs: int | None) -> None:
    if jobs is not None and (type(jobs) is not int or not 1 <= jobs <= MOST_JOBS):
        raise SettingsError(f"--jobs {jobs!r}: should be a whole number from 1 to {MOST_JOBS}.")


def check_folder(folder: Path) -> None:
    if folder.is_file():
        raise RunFolderError(f"{folder} is a file. Choose a folder for --out.")


def _run(
    statuses: list[Status], folder: Path, jobs: int | None, alone: bool, display: SweepDisplay
) -> list[Status]:
    left, machine = [status.entry for status in statuses if status.can_start], Machine()
    if left and not alone:  # a single entry's process makes the same checks, and PyTorch is not loaded twice
        display.say(
            f"Preparing {len(left):,} of {len(statuses):,} entries. "
            "The first run on a machine takes half a minute to compile its kernels."
        )
        from demar.sweeps.preflight import prepare

        machine = prepare(left)
    folder.mkdir(parents=True, exist_ok=True)
    for status in statuses:
        if status.is_done:
            records.describe(status.entry)  # it may have been renamed
    outcomes = Pool(machine, jobs, display).run(left)
    return list({status.entry.index: status for status in [*statuses, *outcomes]}.values())
