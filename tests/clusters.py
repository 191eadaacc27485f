"""Services as real processes, and patience for them."""

import json
import os
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from demar_coordinator.client import CoordinatorClient
from demar_proto.access import Access
from demar_proto.link import Link, Refused

PATIENCE = 240.0
"""Seconds. Nothing takes this long unless it hangs."""


def until(condition, awaited, seconds=PATIENCE):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {awaited}.")
        time.sleep(0.05)
    return value


@contextmanager
def short_folder():
    """For socket files, whose paths may have only about 100 characters."""
    with TemporaryDirectory(prefix="demar-test-") as name:
        yield Path(name)


def environment(**variables):
    """Without any DEMAR_ variables of whoever runs the tests."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("DEMAR_")}
    return inherited | {name: str(value) for name, value in variables.items()}


def words_of(settings):
    return [f"{key}={json.dumps(value)}" for key, value in settings.items()]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def describe(address, token=""):
    """The coordinator's account of its run, or None while it does not answer."""
    with closing(Link("coordinator", address, Access(token))) as link, suppress(Refused):
        return CoordinatorClient(link).describe_once()
    return None


class Service:
    """A command that is killed when its `with` block ends. Its output, over all restarts, goes to `log`."""

    def __init__(self, words, log, **variables):
        self._words, self.log, self._environment = [*map(str, words)], log, environment(**variables)
        self.start()

    def start(self):
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                self._words, env=self._environment, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def wait(self):
        return self.process.wait(PATIENCE)

    @property
    def output(self):
        return self.log.read_text()

    @property
    def is_frozen(self):
        alive = self.process.poll() is None
        return alive and psutil.Process(self.process.pid).status() == psutil.STATUS_STOPPED

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
