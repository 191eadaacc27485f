"""What a sweep keeps in an entry's folder, and what that folder says of the entry.

Nothing is stored for the sweep as a whole, so any number of machines can share its folder.
"""

import fcntl
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from filelock import FileLock

from demar.sweeps.entries import Entry
from demar_coordinator.coordinator import Coordinator
from demar_coordinator.files import write_atomically
from demar_coordinator.run_folder import RunFolder, file_errors
from demar_core.errors import DemarError, DivergedError, RunFolderError
from demar_core.settings import Settings

LOG = "log.txt"
_DESCRIPTION, _LOCK = "entry.json", ".entry.lock"
_GLANCE_SECONDS = 0.2  # far longer than `_is_held` keeps the lock


class State(StrEnum):
    FINISHED = "finished"
    DIVERGED = "diverged"
    FAILED = "failed"
    UNUSABLE = "unusable"
    RUNNING = "running"
    STOPPED = "stopped"
    WAITING = "waiting"


@dataclass(frozen=True)
class Status:
    entry: Entry
    state: State
    step: int = 0
    reason: str = ""
    """Why it diverged, failed or is unusable."""

    @property
    def is_done(self) -> bool:
        """A diverged run would diverge again."""
        return self.state in (State.FINISHED, State.DIVERGED)

    @property
    def can_start(self) -> bool:
        return not self.is_done and self.state is not State.UNUSABLE


def status_of(entry: Entry, claimed: bool = False) -> Status:
    """Changes nothing. `claimed` says that the caller holds the entry."""
    folder = RunFolder(entry.path)
    try:
        with file_errors(entry.path):
            if not entry.path.exists():
                return Status(entry, State.WAITING)
            if not claimed and _is_held(entry.path / _LOCK):
                return Status(entry, State.RUNNING, evaluated_step(folder))
            return _stored_status(entry, folder)
    except RunFolderError as error:
        return Status(entry, State.UNUSABLE, reason=str(error))


def _stored_status(entry: Entry, folder: RunFolder) -> Status:
    failure = folder.failure()
    if folder.config.exists() or not failure:  # a failure before the run began is all that there is
        folder.check(entry.settings)
    if failure:
        state = State.DIVERGED if failure.kind == DivergedError.__name__ else State.FAILED
        return Status(entry, state, failure.step, failure.message)
    if not folder.checkpoint.exists():
        return Status(entry, State.WAITING)
    coordinator = Coordinator(entry.settings)
    coordinator.restore(folder.checkpoint.part("coordinator"))
    is_whole = coordinator.finished and folder.report.exists()
    return Status(entry, State.FINISHED if is_whole else State.STOPPED, coordinator.step)


def _is_held(lock: Path) -> bool:
    """Unlike taking the `FileLock`, this writes nothing, and works in a read-only folder."""
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False


def evaluated_step(folder: RunFolder) -> int:
    """For display alone, so it is 0 where the metrics cannot be read."""
    with suppress(OSError, RunFolderError, IndexError):
        return folder.read_metrics()[-1]["step"]
    return 0


@contextmanager
def claim(entry: Entry) -> Iterator[None]:
    """Raises `filelock.Timeout` where another sweep has the entry."""
    entry.path.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.path / _LOCK, timeout=_GLANCE_SECONDS):
        yield


def describe(entry: Entry) -> None:
    """Write `entry.json`, unless it is right already."""
    path, names = entry.path / _DESCRIPTION, {"label": entry.label, "task": entry.task}
    data = json.dumps(names | {"seed": entry.settings.seed}, indent=2).encode()
    if not (path.exists() and path.read_bytes() == data):
        write_atomically(path, data)


def make_ready(entry: Entry) -> None:
    """Refuse a damaged checkpoint while the folder is still unchanged, then clear the way for a start."""
    folder = RunFolder(entry.path)
    if folder.checkpoint.exists():
        folder.checkpoint.verify()
    describe(entry)
    folder.clear_failure()


def record_failure(folder: RunFolder, settings: Settings, error: DemarError) -> None:
    """For what training could not record itself. A folder that is not ours to change is left alone."""
    with suppress(OSError, RunFolderError):
        if not folder.failure():
            with folder.claim(settings):
                folder.record_failure(error, evaluated_step(folder))


def stale_entries(out: Path, entries: list[Entry]) -> list[Path]:
    """The folders of entries that are not among these."""
    stored = {path.parent for path in out.glob(f"*/*/*/{_DESCRIPTION}")}
    return sorted(stored - {entry.path for entry in entries})
