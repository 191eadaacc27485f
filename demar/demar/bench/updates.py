"""Times the learner's update, sampling included, on a replay of random episodes."""

from collections.abc import Callable
from functools import partial
from time import perf_counter

import numpy as np
import torch

from demar.bench.stepwise import StepwiseLearner
from demar_core.arrays import Array
from demar_core.episode import Episode
from demar_core.settings import Settings
from demar_core.task import Features, TaskSpec
from demar_learner.devices import open_device
from demar_learner.learner import Learner

_EPISODES, _ROUND_SECONDS = 256, 0.3


def _noise(features: Features, shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    if features.levels is None:
        return rng.standard_normal((*shape, features.size), np.float32)
    return rng.integers(features.levels, size=(*shape, features.size), dtype=np.int16)


def random_episodes(spec: TaskSpec, count: int, members: int = 1) -> list[Episode]:
    """Full-length episodes of noise, which the members play in turn."""
    rng, steps = np.random.default_rng(0), spec.episode_steps
    episodes = []
    for number in range(count):
        actions = rng.integers(spec.actions, size=(steps + 1, spec.agents), dtype=np.int16)
        legal = rng.random((steps + 1, spec.agents, spec.actions)) < 0.7
        episodes.append(
            Episode(
                member=number % members,
                obs=_noise(spec.observation, (steps + 1, spec.views), rng),
                state=_noise(spec.state, (steps + 1,), rng),
                legal=legal | (actions[..., None] == np.arange(spec.actions)),
                actions=actions[:-1],
                rewards=rng.standard_normal(steps, np.float32),
                terminated=number % 3 == 0,
                outcome={},
            )
        )
    return episodes


def our_update(
    spec: TaskSpec, settings: Settings, ticks: int = 1, episodes: int = _EPISODES
) -> Callable[[], float]:
    """What times one round, as the milliseconds of so many `ticks`. A tick updates every member."""
    device = open_device(settings.device, settings.fused)
    learner = Learner(spec, settings, device)
    some = random_episodes(spec, _EPISODES, settings.population.size)
    while learner.cursor < episodes:
        learner.ingest(some)
    return lambda: ticks * _time_round(learner.tick, device)


def stepwise_update(spec: TaskSpec, settings: Settings) -> Callable[[], float]:
    device = open_device(settings.device, fused=False)
    learner = StepwiseLearner(spec, settings.learner, random_episodes(spec, _EPISODES), device)
    return partial(_time_round, learner.tick, device)


def _time_round(tick: Callable[[], None], device: torch.device) -> float:
    """Mean milliseconds per tick. The first tick, which meets a rival's data in the caches, is left out."""

    def clock() -> float:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        return perf_counter()

    tick()
    start, ticks = clock(), 0
    while perf_counter() - start < _ROUND_SECONDS:
        tick()
        ticks += 1
    return 1000 * (clock() - start) / ticks
