"""One entry's process, from its start to the record of how it ended."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace

from demar.cli.exits import ERROR_PREFIX
from demar.cluster.processes import process_group
from demar.sweeps import records
from demar.sweeps.entries import Entry
from demar.sweeps.records import State, Status
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import DemarError
from demar_core.yaml_text import dump_settings

_POOLS = ("OMP", "MKL", "OPENBLAS", "NUMBA")
# With and without the run's own handlers, which it installs once it has something to save.
_STOPPED = {status for number in (signal.SIGINT, signal.SIGTERM) for status in (128 + number, -number)}


class CrashError(DemarError):
    """An entry's process ended without saying why."""


def threads_of(entry: Entry) -> int:
    return entry.settings.threads or 1


class Job:
    """The process lives no longer than `stack`, nor than this one."""

    def __init__(self, entry: Entry, device: str, stack: ExitStack) -> None:
        self.entry, self.device, self.folder = entry, device, RunFolder(entry.path)
        self._log, threads = entry.path / records.LOG, threads_of(entry)
        settings = entry.settings.model_copy(update={"device": device, "threads": threads})
        environment = os.environ | {f"{pool}_NUM_THREADS": str(threads) for pool in _POOLS}
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        with self._log.open("ab") as log, tempfile.TemporaryFile() as given:
            given.write(dump_settings(settings).encode())
            given.seek(0)
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-u", "-X", "faulthandler", "-m", "demar.sweeps.worker", entry.path],
                stdin=given,
                stdout=log,
                stderr=log,
                env=environment,
                process_group=stack.enter_context(process_group()),
            )
        stack.callback(self.process.wait)
        stack.callback(self.process.kill)

    def outcome(self) -> Status:
        """How it ended. A failure that the process could not record is recorded now."""
        code, status = self.process.wait(), records.status_of(self.entry, claimed=True)
        if code in _STOPPED or status.state not in (State.WAITING, State.STOPPED):
            return status
        error = CrashError(self._ending(code))
        records.record_failure(self.folder, self.entry.settings, error)
        return replace(status, state=State.FAILED, reason=str(error))

    def _ending(self, code: int) -> str:
        if code < 0:
            hint = " It may have run out of memory." if -code == signal.SIGKILL else ""
            return f"The process was ended by signal {-code} ({signal.strsignal(-code)}).{hint}"
        with self._log.open("rb") as log:
            log.seek(max(self._log_start, self._log.stat().st_size - 1000))
            last_line = log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"The process exited with status {code}: {last_line.removeprefix(ERROR_PREFIX)}"
