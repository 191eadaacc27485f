"""Spreads an actor's slots over workers, which step at the same time and are replaced when they fail."""

import logging
import sys
import warnings
from collections import defaultdict
from itertools import pairwise
from time import monotonic
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from demar_core.arrays import Array
from demar_core.errors import SimulatorCrash, TaskError
from demar_core.settings import EnvSettings
from demar_core.task import Frame, TaskSpec
from demar_envs.outside.picture import MissedPicture
from demar_envs.outside.recipe import Recipe
from demar_envs.outside.sizing import SizedByReset
from demar_envs.workers.plain_data import packed
from demar_envs.workers.worker import Hang, Worker, find_interpreter

MOST_STRIKES, _EPISODES_PER_PARDON = 5, 4
"""A failure is a strike against its worker's place, and finished episodes take strikes away."""
_CLOSE_SECONDS = 5.0
_SPEC = TypeAdapter(TaskSpec)

log = logging.getLogger(__name__)


class WorkerPool(SizedByReset):
    """A `VectorEnv`. Workers start when they are first needed, and each holds a run of slots."""

    def __init__(self, recipe: Recipe, settings: EnvSettings) -> None:
        super().__init__(recipe.tolerant)
        self._recipe, self._settings, self._source = recipe, settings, recipe.source()
        self._interpreter = find_interpreter(settings.python)
        self._workers: dict[int, Worker] = {}
        self._strikes: defaultdict[int, float] = defaultdict(float)
        self._slots: list[slice] = []
        """Those of each place that has a worker in this round."""
        self._outcomes: dict[int, dict[str, float]] = {}
        self._steps, self._has_played = 0, False
        self._warned: set[str] = set()
        self._unreported: list[SimulatorCrash] = []

    def reset(self, seeds: Array) -> Frame:
        places = min(self._settings.workers, len(seeds))
        edges = [len(seeds) * place // places for place in range(places + 1)]
        self._slots = [slice(*ends) for ends in pairwise(edges)]
        self._frame, self._outcomes, self._steps = Frame.blank(self.spec, len(seeds)), {}, 0
        for place, slots in enumerate(self._slots):
            own = seeds[slots].tolist()
            if place in self._workers:
                self._send(place, "The environment's reset()", call="reset", seeds=own)
            else:
                self._start(place, own)
        return self._gather(list(range(places)))

    def step(self, actions: Array) -> Frame:
        self._steps += 1
        ended, rows = (self._frame.terminated | self._frame.truncated).tolist(), actions.tolist()
        busy = [place for place, slots in enumerate(self._slots) if not all(ended[slots])]
        doing, is_last = (
            f"The environment's step() at step {self._steps}",
            self._steps == self._settings.max_steps,
        )
        for place in busy:
            self._send(place, doing, call="step", actions=rows[self._slots[place]], is_last=is_last)
        return self._gather(busy)

    def outcome(self, slot: int) -> dict[str, float]:
        return self._outcomes[slot]

    def picture(self, slot: int) -> Array:
        place = next(place for place, slots in enumerate(self._slots) if slot < slots.stop)
        self._send(place, "The environment's render()", call="picture", slot=slot - self._slots[place].start)
        reply = self._workers[place].receive()
        if "missed" in reply:
            raise MissedPicture(reply["missed"])
        pixels = np.empty(reply["shape"], np.uint8)
        self._workers[place].fill([pixels])
        return pixels

    def close(self) -> None:
        workers, self._workers = list(self._workers.values()), {}
        for worker in workers:
            worker.dismiss()
        deadline = monotonic() + min(_CLOSE_SECONDS, self._settings.deadline)
        for worker in workers:
            worker.kill(grace=deadline - monotonic())

    def _start(self, place: int, seeds: list[int]) -> None:
        if self._recipe.source() != self._source:
            raise TaskError(
                f"A simulator has to start, but the file of {self._recipe.task} has changed since the others "
                "did. Run the command again to go on with the file as it is now."
            )
        self._workers[place] = Worker(self._interpreter)
        self._send(
            place,
            "Starting the environment",
            call="open",
            recipe=packed(vars(self._recipe)),
            path=None if self._settings.python else list(map(str, sys.path)),
            seeds=seeds,
            has_played=self._has_played,
        )

    def _send(self, place: int, doing: str, **request: Any) -> None:
        slots = self._slots[place]
        self._workers[place].send(doing, self._settings.deadline * (slots.stop - slots.start), **request)

    def _gather(self, places: list[int]) -> Frame:
        for place in places:
            try:
                self._receive(place)
            except SimulatorCrash as crash:
                self._drop(place, crash)
        return self._frame

    def _receive(self, place: int) -> None:
        worker, slots = self._workers[place], self._slots[place]
        reply = worker.receive()
        if "spec" in reply:
            self.frame_for(_SPEC.validate_python(reply["spec"]))
            for message in set(reply["warnings"]) - self._warned:
                self._warned.add(message)
                warnings.warn(message, stacklevel=1)
        worker.fill(values[slots] for values in vars(self._frame).values())
        for slot, outcome in reply["outcomes"]:
            self._outcomes[slots.start + slot] = outcome
            self._strikes[place] = max(0.0, self._strikes[place] - 1 / _EPISODES_PER_PARDON)
            self._has_played = True
            self._report()
        if self.breaches is not None:
            self.breaches = reply["breaches"] | self.breaches

    def _drop(self, place: int, crash: SimulatorCrash) -> None:
        """Kill the worker, and mark the episodes that it had not finished."""
        self._workers.pop(place).kill()
        self._strikes[place] += 1
        if self._strikes[place] >= MOST_STRIKES:
            raise TaskError(f"The environment keeps failing. {crash}") from None
        self._unreported.append(crash)
        if self._has_played or isinstance(crash, Hang):  # a plain bug soon ends the run, with this message
            self._report()
        slots, frame = self._slots[place], self._frame
        unfinished = [slot for slot in range(slots.start, slots.stop) if slot not in self._outcomes]
        frame.lost[unfinished] = frame.truncated[unfinished] = True
        frame.terminated[unfinished] = False

    def _report(self) -> None:
        while self._unreported:
            crash = self._unreported.pop(0)
            if self.breaches is None:
                log.warning("Replacing a simulator and dropping its episode. %s", crash)
            else:
                self.breaches.setdefault("crash", f"{str(crash).rstrip('.')}. Training drops such episodes.")
