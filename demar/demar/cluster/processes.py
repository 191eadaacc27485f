"""Child processes that are restarted when they die, and that never outlive their parent."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any

from demar.cli.exits import ERROR_PREFIX
from demar_core.errors import ClusterError

WORKSPACE_PREFIX = "demar-cluster-"

# Its input ends when the parent does, even by SIGKILL. It is a shell so that `pkill python` spares it.
_JANITOR = (
    'trap "" TERM INT HUP; read _; kill -s KILL -- "-$1" 2>/dev/null; '
    'if [ -n "$2" ]; then sleep 0.1; rm -rf -- "$2"; fi'
)
_MOST_ERRORS, _MOST_KILLS, _SETTLED_SECONDS = 3, 10, 60.0
_LONGEST_PARENT = 68  # a socket's path may have 103 bytes on macOS, and ours add 35


@contextmanager
def workspace() -> Iterator[tuple[Path, int]]:
    """A private folder, and a process group that is killed when the block or this process ends."""
    if len(os.fsencode(tempfile.gettempdir())) > _LONGEST_PARENT:
        raise ClusterError(
            f"The path of {tempfile.gettempdir()} is too long for socket files. "
            f"Set TMPDIR to a folder whose path has at most {_LONGEST_PARENT} characters."
        )
    if set(tempfile.gettempdir()) & set("#?%"):  # gRPC and Redis take socket files as URLs
        raise ClusterError(
            f"The path of {tempfile.gettempdir()} cannot be part of a socket's address. "
            "Set TMPDIR to a folder whose path has no #, ? or %."
        )
    folder = tempfile.mkdtemp(prefix=WORKSPACE_PREFIX)
    with process_group(folder) as group:
        yield Path(folder), group


@contextmanager
def process_group(folder: str = "") -> Iterator[int]:
    """A group that is killed when the block or this process ends. `folder` is then deleted."""
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(["cat"], stdin=pipe, process_group=0) as leader,
        subprocess.Popen(
            ["sh", "-c", _JANITOR, "janitor", str(leader.pid), folder], stdin=pipe, process_group=0
        ),
    ):
        yield leader.pid


class Child:
    """Its output goes to `say`, line by line."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str],
        group: int,
        say: Callable[[str], None],
    ) -> None:
        self.name, self._say = name, say
        self._options: dict[str, Any] = {"args": command, "env": environment, "process_group": group}
        self._errors = self._kills = 0
        self._start()

    def _start(self) -> None:
        self._started, self._error, self._saw_progress = monotonic(), "", False
        self.process = subprocess.Popen(
            **self._options, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self._reader = threading.Thread(target=self._forward, daemon=True)
        self._reader.start()

    def _forward(self) -> None:
        assert self.process.stdout
        with self.process.stdout as output:
            for line in (os.fsdecode(data).rstrip() for data in output):
                if self._error or line.startswith(ERROR_PREFIX):
                    self._error += line.removeprefix(ERROR_PREFIX) + "\n"
                self._say(f"{self.name}: {line}")

    def note_progress(self) -> None:
        self._kills, self._saw_progress = 0, True

    @property
    def has_exited(self) -> bool:
        return self.process.poll() is not None

    def revive(self) -> None:
        """Start it again after it has exited, unless it keeps doing so."""
        status = self.process.wait()
        self._reader.join(1)
        if self._saw_progress and monotonic() - self._started > _SETTLED_SECONDS:
            self._errors = 0
        self._errors += status == 1
        self._kills += status != 1
        ending = f"exited with status {status}" if status >= 0 else f"was killed by signal {-status}"
        if self._errors >= _MOST_ERRORS or self._kills >= _MOST_KILLS:
            raise ClusterError(f"The {self.name} keeps failing. {self._error.strip() or f'It {ending}.'}")
        self._say(f"The {self.name} {ending}. Restarting it.")
        self._start()

    def wait(self, seconds: float) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
