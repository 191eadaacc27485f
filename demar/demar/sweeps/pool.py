"""Runs entries side by side until none is left, or a signal comes."""

import subprocess
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress

from filelock import Timeout

from demar.stopping import StopSignals
from demar.sweeps import records
from demar.sweeps.display import SweepDisplay
from demar.sweeps.entries import Entry
from demar.sweeps.job import Job
from demar.sweeps.machine import Machine
from demar.sweeps.records import State, Status
from demar_core.errors import RunFolderError

_LOOK_SECONDS, _REVIEW_SECONDS = 0.05, 1.0
_SAVE_SECONDS = 120.0


class Pool:
    """An entry for which `is_needed` turns false is not started, or else saves and stops."""

    def __init__(
        self,
        machine: Machine,
        jobs: int | None,
        display: SweepDisplay,
        is_needed: Callable[[Entry], bool] = lambda _: True,
    ) -> None:
        self._machine, self._most, self._display, self._is_needed = machine, jobs, display, is_needed
        self._dismissed: set[Job] = set()
        self._reviewed_at = time.monotonic()
        self._jobs: dict[Job, ExitStack] = {}
        self._outcomes: list[Status] = []

    def run(self, entries: list[Entry]) -> list[Status]:
        waiting, signals = deque(entries), StopSignals()
        with signals.installed(), self._display.following(len(entries)):
            try:
                while waiting or self._jobs:
                    while waiting and self._has_room(waiting[0]) and not signals.received:
                        self._start(waiting.popleft())
                    self._display.update()
                    self._dismiss_unneeded()
                    time.sleep(_LOOK_SECONDS)
                    for job in [job for job in self._jobs if job.process.poll() is not None]:
                        with self._jobs.pop(job):
                            self._ended(job.outcome())
                    signals.check()
            finally:
                self._save_and_stop()
        return self._outcomes

    @property
    def _busy(self) -> list[tuple[Entry, str]]:
        return [(job.entry, job.device) for job in self._jobs]

    def _has_room(self, entry: Entry) -> bool:
        return len(self._jobs) < self._most if self._most else self._machine.has_room(entry, self._busy)

    def _dismiss_unneeded(self) -> None:
        if time.monotonic() - self._reviewed_at < _REVIEW_SECONDS:
            return
        self._reviewed_at = time.monotonic()
        for job in self._jobs.keys() - self._dismissed:
            if not self._is_needed(job.entry):
                self._dismissed.add(job)
                job.process.terminate()

    def _start(self, entry: Entry) -> None:
        if not self._is_needed(entry):
            self._ended(records.status_of(entry))
            return
        with ExitStack() as stack:
            try:
                stack.enter_context(records.claim(entry))
                status = records.status_of(entry, claimed=True)  # another sweep may have run it by now
                if status.can_start:
                    records.make_ready(entry)
                    job = Job(entry, self._machine.device_for(entry, self._busy), stack)
                    self._jobs[job] = stack.pop_all()
                    self._display.started(status)
                    return
            except Timeout:
                status = Status(entry, State.RUNNING, reason="Another sweep command has it.")
            except (OSError, RunFolderError) as error:
                status = Status(entry, State.UNUSABLE, reason=f"It cannot be started: {error}")
        self._ended(status)

    def _ended(self, status: Status) -> None:
        self._outcomes.append(status)
        self._display.ended(status)

    def _save_and_stop(self) -> None:
        deadline = time.monotonic() + _SAVE_SECONDS
        with ExitStack() as everything:
            for job, stack in self._jobs.items():
                everything.push(stack)
                job.process.terminate()
            for job in self._jobs:
                with suppress(subprocess.TimeoutExpired):
                    job.process.wait(deadline - time.monotonic())
