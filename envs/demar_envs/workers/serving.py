"""A worker's own loop. A request is a line of JSON; a reply is one too, followed by raw arrays."""

import json
import os
import socket
import sys
import warnings
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_core.errors import SimulatorCrash, TaskError
from demar_core.task import Frame
from demar_envs.outside.local import LocalEnv
from demar_envs.outside.picture import MissedPicture
from demar_envs.outside.reading import read_task
from demar_envs.outside.recipe import Recipe
from demar_envs.workers.plain_data import packed, unpacked

Reply = tuple[dict[str, Any], list[Array]]


class _Service:
    """A method for each request."""

    def __init__(self) -> None:
        self.env: LocalEnv | None = None
        self._reported: set[int] = set()

    def open(
        self, recipe: dict[str, Any], path: list[str] | None, seeds: list[int], has_played: bool
    ) -> Reply:
        if path is not None:
            sys.path[:] = path
        with warnings.catch_warnings(record=True) as caught:  # the actor shows each once, for all workers
            try:
                self.env = Recipe(**unpacked(recipe)).open(owns_process=True)
            except TaskError as error:  # code that has loaded before may load again
                raise SimulatorCrash(str(error)) if has_played else error from None
            header, arrays = self.reset(seeds)
        advice = [str(warning.message) for warning in caught]
        return header | {"spec": asdict(self.env.spec), "warnings": advice}, arrays

    def reset(self, seeds: list[int]) -> Reply:
        assert self.env
        self._reported.clear()
        return self._reply(self.env.reset(np.array(seeds)), is_last=False)

    def step(self, actions: list[list[int]], is_last: bool) -> Reply:
        assert self.env
        return self._reply(self.env.step(np.array(actions)), is_last)

    def picture(self, slot: int) -> Reply:
        assert self.env
        try:
            pixels = self.env.picture(slot)
        except MissedPicture as error:
            return {"missed": str(error)}, []
        return {"shape": pixels.shape}, [pixels]

    def read(self, task: str, args: dict[str, Any]) -> Reply:
        return {"reading": packed(read_task(task, unpacked(args)))}, []

    def _reply(self, frame: Frame, is_last: bool) -> Reply:
        assert self.env
        ended = set(np.flatnonzero(frame.terminated | frame.truncated | is_last).tolist()) - self._reported
        self._reported |= ended
        outcomes = [(slot, self.env.outcome(slot)) for slot in ended]
        return {"outcomes": outcomes, "breaches": self.env.breaches}, list(vars(frame).values())


def serve(descriptor: int) -> None:
    """Answer requests until the actor sends no more."""
    service = _Service()
    with socket.socket(fileno=descriptor) as actor, actor.makefile("rb") as requests:
        with suppress(ConnectionError):
            for request in map(json.loads, requests):
                header, arrays = _answer(service, request)
                actor.sendall(
                    b"".join([json.dumps(header).encode(), b"\n", *map(np.ndarray.tobytes, arrays)])
                )
        try:
            if service.env:
                service.env.close()
        except TaskError as error:
            print(error, file=sys.stderr)
    sys.stdout.flush()
    os._exit(0)  # a thread that the simulator left running would hold up an ordinary exit


def _answer(service: _Service, request: dict[str, Any]) -> Reply:
    try:
        return getattr(service, request.pop("call"))(**request)
    except TaskError as error:
        return {"crash" if isinstance(error, SimulatorCrash) else "error": str(error)}, []
