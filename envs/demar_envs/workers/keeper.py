"""A worker's parent, run as a script. When the worker is done for, it kills all that the worker started.

It holds no simulator, so it still acts when the worker hangs and the run is killed. Its arguments are the
descriptor of the actor's socket, and the folders of `demar_core` and `demar_envs`.
"""

from __future__ import annotations

import ctypes
import importlib.util
import json
import os
import select
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_OLDEST_PYTHON = (3, 10)
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_GRACE_SECONDS = 1.0  # for a worker to close its simulators once the actor has vanished
_HANG_UP = 0  # poll() reports one unasked


def main() -> None:
    del sys.path[0]  # this folder
    descriptor = int(sys.argv[1])
    if problem := _unfit_interpreter():
        os.write(descriptor, json.dumps({"error": f"env.python={sys.executable} {problem}"}).encode() + b"\n")
        return
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)  # orphans come here, even those that left the process group
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGCHLD, signal.SIGHUP])
    worker = os.fork()
    if worker == 0:
        _work(descriptor, sys.argv[2:])
        return
    status = _watch(worker, descriptor)
    _kill_descendants()
    os._exit(status)


def _unfit_interpreter() -> str | None:
    if sys.version_info < _OLDEST_PYTHON:
        return "is too old. Simulators need Python {}.{} or newer.".format(*_OLDEST_PYTHON)
    return None if importlib.util.find_spec("numpy") else "has no NumPy. Install numpy there."


def _prctl(option: int, value: int) -> None:
    ctypes.CDLL(None).prctl(option, value, 0, 0, 0)


def _work(descriptor: int, packages: list[str]) -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    os.set_inheritable(descriptor, False)
    del sys.argv[1:]  # some simulators parse them
    for folder in map(Path, packages):  # by location: their neighbours may be built for another Python
        spec = importlib.util.spec_from_file_location(folder.name, folder / "__init__.py")
        assert spec
        sys.modules[folder.name] = importlib.util.module_from_spec(spec)
    from demar_envs.workers.serving import serve

    serve(descriptor)


def _watch(worker: int, descriptor: int) -> int:
    """Wait until the worker ends or is to be killed. Returns its status as a shell would give it."""
    actor, deadline = select.poll(), float("inf")
    actor.register(descriptor, _HANG_UP)
    while time.monotonic() < deadline:
        received = signal.sigtimedwait([signal.SIGTERM, signal.SIGCHLD], 0.2)
        if received and received.si_signo == signal.SIGTERM:
            break
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == worker:
                status = os.waitstatus_to_exitcode(ended[1])
                return status if status >= 0 else 128 - status
        if actor.poll(0):
            deadline = min(deadline, time.monotonic() + _GRACE_SECONDS)
    return 128 + signal.SIGTERM


def _kill_descendants() -> None:
    """Each one that is killed leaves its own children here, for the next pass."""
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in _children():
                    os.kill(child, signal.SIGKILL)
                os.wait()


def _children() -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(stat.parent.name))
    return children


if __name__ == "__main__":
    main()
