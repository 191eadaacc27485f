"""The actor's handle on one worker process."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import Any

import demar_core
import demar_envs
from demar_core.arrays import Array
from demar_core.errors import SimulatorCrash, TaskError

_KEEPER = Path(__file__).with_name("keeper.py")
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # the workers fill the cores already
_STANDARD_ERROR = 2
_LEAST_WAIT_SECONDS, _KILL_SECONDS = 0.05, 10.0


class Hang(SimulatorCrash):
    """A call that passed its deadline."""


def find_interpreter(python: str | None) -> str:
    if python is None:
        return sys.executable
    path = Path(python).expanduser()
    if found := shutil.which(python if path.name == python else path.absolute()):
        return str(Path(found).absolute())
    hint = f" Did you mean {path / 'bin/python'}?" if (path / "bin/python").exists() else ""
    raise TaskError(f"env.python={python}: there is no such program here.{hint}")


class Worker:
    """Takes one call at a time. One that fails raises `SimulatorCrash`, and the worker must be killed."""

    def __init__(self, interpreter: str) -> None:
        self._socket, theirs = socket.socketpair()
        packages = [*demar_core.__path__, *demar_envs.__path__]
        environment = _ONE_THREAD | dict(os.environ)
        if interpreter != sys.executable:
            environment.pop("PYTHONPATH", None)  # what it names was built for our Python
        with theirs:
            try:
                self._keeper = subprocess.Popen(
                    [interpreter, "-u", _KEEPER, str(theirs.fileno()), *packages],
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=_STANDARD_ERROR,  # standard output is for results
                    env=environment,
                    process_group=0,  # Ctrl-C is the actor's to handle
                )
            except OSError as error:
                self._socket.close()
                raise TaskError(f"Cannot start a simulator with {interpreter}: {error.strerror}.") from None
        self._replies = self._socket.makefile("rb")
        self._doing, self._seconds, self._deadline = "", 0.0, 0.0

    def send(self, doing: str, seconds: float, **request: Any) -> None:
        """`doing` starts the message of a failure. `receive` reports one that happens here."""
        self._doing, self._seconds, self._deadline = doing, seconds, monotonic() + seconds
        self._socket.settimeout(seconds)
        with suppress(OSError):
            self._socket.sendall(json.dumps(request).encode() + b"\n")

    def receive(self) -> dict[str, Any]:
        with self._reading():
            line = self._replies.readline()
            if not line.endswith(b"\n"):
                raise EOFError
        header = json.loads(line)
        if "crash" in header:
            raise SimulatorCrash(header["crash"])
        if "error" in header:
            raise TaskError(header["error"])
        return header

    def fill(self, arrays: Iterable[Array]) -> None:
        """Read the arrays that follow a reply's header."""
        with self._reading():
            for array in arrays:
                if self._replies.readinto(array.data) < array.nbytes:
                    raise EOFError

    @contextmanager
    def _reading(self) -> Iterator[None]:
        self._socket.settimeout(max(self._deadline - monotonic(), _LEAST_WAIT_SECONDS))
        try:
            yield
        except TimeoutError:
            remedy = "If it is only slow, raise env.deadline."
            raise Hang(f"{self._doing} did not finish within {self._seconds:g} s. {remedy}") from None
        except (EOFError, ConnectionError):
            raise SimulatorCrash(f"{self._doing} ended its process: {_ending(self.kill())}.") from None

    def dismiss(self) -> None:
        """Ask it to close its simulators and exit."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def kill(self, grace: float = 0.0) -> int:
        """Returns the worker's exit status, once it and all that it started are gone."""
        if self._keeper.returncode is None:
            if not self._exits_within(grace):
                self._keeper.terminate()
                self._exits_within(_KILL_SECONDS)
            with suppress(ProcessLookupError):  # in case the keeper itself was killed or frozen
                os.killpg(self._keeper.pid, signal.SIGKILL)
        self._replies.close()
        self._socket.close()
        return self._keeper.wait()

    def _exits_within(self, seconds: float) -> bool:
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(seconds)
        return self._keeper.returncode is not None


def _ending(status: int) -> str:
    number = -status if status < 0 else status - 128
    if number in set(signal.Signals):
        hint = ", perhaps for lack of memory" if number == signal.SIGKILL else ""
        return f"it was killed by {signal.Signals(number).name}{hint}"
    return f"it exited with status {status}"
