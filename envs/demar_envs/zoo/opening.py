"""Opens a PettingZoo environment and tries it out before any training."""

from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np

from demar_core.errors import TaskError
from demar_core.task import VectorEnv
from demar_envs.zoo.instances import Instances, unwrapped
from demar_envs.zoo.layout import read_layout
from demar_envs.zoo.loading import Factory
from demar_envs.zoo.vector import ZooEnv

_PROBE_LIMIT = 10_000


def open_zoo(factory: Factory, args: Mapping[str, Any], max_steps: int | None) -> ZooEnv:
    instances = Instances(factory, args)
    try:
        layout = read_layout(instances.get(0))
        probed = _probe_length(ZooEnv(instances, layout, episode_steps=1), max_steps)
    except BaseException:
        with suppress(TaskError):  # the first failure is the one to report
            instances.close()
        raise
    steps = max(probed, _declared_length(instances.get(0)))
    return ZooEnv(instances, layout, min(steps, max_steps or steps))


def _probe_length(env: VectorEnv, max_steps: int | None) -> int:
    """Play one seeded episode with random legal actions, and count its steps."""
    rng = np.random.default_rng(0)
    frame = env.reset(np.zeros(1, np.int64))
    for step in range(1, (max_steps or _PROBE_LIMIT) + 1):
        frame = env.step(np.where(frame.legal, rng.random(frame.legal.shape), -1).argmax(-1))
        if frame.terminated[0] or frame.truncated[0]:
            return step
    if max_steps is None:
        raise TaskError(
            f"An episode of random play had not ended after {_PROBE_LIMIT:,} steps. "
            "Set env.max_steps to the length at which episodes should be cut short."
        )
    return max_steps


def _declared_length(env: Any) -> int:
    limit = getattr(env, "max_cycles", None) or getattr(unwrapped(env), "max_cycles", None)
    return int(limit) if isinstance(limit, Integral) else 0
