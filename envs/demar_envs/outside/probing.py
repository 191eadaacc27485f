"""Tries an outside simulator before any training, and measures its episodes."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import numpy as np

from demar_core.arrays import Array
from demar_core.errors import TaskError
from demar_core.task import VectorEnv

PROBE_LIMIT = 10_000


def random_actions(legal: Array, rng: np.random.Generator) -> Array:
    """[E, N] uniform choices among `legal` [E, N, A]."""
    return np.where(legal, rng.random(legal.shape), -1).argmax(-1)


def endless() -> TaskError:
    return TaskError(
        f"An episode of random play had not ended after {PROBE_LIMIT:,} steps. "
        "Set env.max_steps to the length at which episodes should be cut short."
    )


def probe(env: VectorEnv, max_steps: int | None) -> None:
    """Play one episode with random legal actions, and complete `env.spec`. A failure closes `env`."""
    try:
        played = next(steps for seed in count() if (steps := _length(env, seed, max_steps)))
    except BaseException:
        with suppress(TaskError):  # the first failure is the one to report
            env.close()
        raise
    steps = max(played, env.spec.episode_steps)
    env.spec = replace(env.spec, episode_steps=min(steps, max_steps or steps))


def _length(env: VectorEnv, seed: int, max_steps: int | None) -> int:
    """0 if the episode is lost."""
    rng = np.random.default_rng(seed)
    frame = env.reset(np.array([seed]))
    for step in range(1, (max_steps or PROBE_LIMIT) + 1):
        frame = env.step(random_actions(frame.legal, rng))
        if frame.terminated[0] or frame.truncated[0]:
            return 0 if frame.lost[0] else step
    if max_steps is None:
        raise endless()
    return max_steps
