"""Presents instances of an outside simulator as one vector environment, in this process."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_core.task import Frame
from demar_envs.outside.families import simulator_for
from demar_envs.outside.instances import Instances
from demar_envs.outside.loading import Factory
from demar_envs.outside.picture import take_picture
from demar_envs.outside.simulator import Episode, Simulator
from demar_envs.outside.sizing import SizedByReset


class LocalEnv(SizedByReset):
    """A `VectorEnv` that steps one instance per slot, one after another."""

    def __init__(
        self, factory: Factory, args: Mapping[str, Any], *, tolerant: bool = False, owns_process: bool = False
    ) -> None:
        """One that `owns_process` also seeds the global generators, on which older simulators draw."""
        super().__init__(tolerant)
        self._instances, self._owns_process = Instances(factory, args), owns_process
        self._simulators: list[Simulator] = []
        self._episodes: list[Episode] = []

    def reset(self, seeds: Array) -> Frame:
        self._frame = Frame.blank(self.spec, len(seeds))
        self._episodes = [self._start(slot, int(seed)) for slot, seed in enumerate(seeds)]
        return self._frame

    def _start(self, slot: int, seed: int) -> Episode:
        if slot == len(self._simulators):
            self._seed_globals(seed)
            self._simulators.append(simulator_for(self._instances.make(seed)))
        self._seed_globals(seed)
        return self._simulators[slot].start(self, slot, seed)

    def _seed_globals(self, seed: int) -> None:
        if self._owns_process:
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002

    def step(self, actions: Array) -> Frame:
        for episode, joint_action in zip(self._episodes, actions.tolist(), strict=True):
            if not episode.over:
                episode.step(joint_action)
        return self._frame

    def outcome(self, slot: int) -> dict[str, float]:
        return self._episodes[slot].outcome()

    def picture(self, slot: int) -> Array:
        return take_picture(self._simulators[slot].env)

    def close(self) -> None:
        self._simulators.clear()
        self._instances.close()
