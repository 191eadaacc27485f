"""Tries users' parts out on made-up episodes, so that a faulty one is refused before a run begins."""

import numpy as np
import torch

from demar_core.arrays import Array
from demar_core.episode import Episode
from demar_core.settings import Settings
from demar_core.task import Features, TaskSpec
from demar_learner.batch import pack
from demar_learner.launching import on_device
from demar_learner.mirror import Mirror, episode_columns
from demar_learner.readings import noise_columns
from demar_learner.values import Values
from demar_networks.kernels import kernels_for

_STEPS = np.array([8, 5])  # 13 in all, which is unlikely to equal another size


def rehearse(spec: TaskSpec, settings: Settings, device: torch.device) -> None:
    """One update of one throwaway member."""
    alone = settings.model_copy(update={"population": settings.population.model_copy(update={"size": 1})})
    rng = np.random.default_rng(0)
    values = Values(spec, alone, kernels_for(device, settings.fused), device, rng)
    for part in values.parts.values():
        part.on_trial = True
    mirror = Mirror([len(_STEPS)], 0, device)
    episodes = [_episode(spec, steps, rng) for steps in _STEPS]
    firsts = mirror.add(
        [(episode_columns(each) | noise_columns(values.noise, each), [0]) for each in episodes]
    )
    batch = pack(mirror.columns, firsts[None], _STEPS[None])
    if values.bonus:
        values.bonus.record(batch)
        values.bonus(batch)
    values.update(batch, batch["rewards"], **on_device(values.plan(np.ones(1, np.bool_)), device))


def _episode(spec: TaskSpec, steps: int, rng: np.random.Generator) -> Episode:
    def draw(features: Features, *shape: int) -> Array:
        return (rng.random((*shape, features.size)) * (features.levels or 1)).astype(features.dtype)

    return Episode(
        member=0,
        obs=draw(spec.observation, steps + 1, spec.views),
        state=draw(spec.state, steps + 1),
        legal=np.ones((steps + 1, spec.agents, spec.actions), np.bool_),
        actions=rng.integers(spec.actions, size=(steps, spec.agents), dtype=np.int16),
        rewards=rng.random(steps, np.float32),
        terminated=bool(steps % 2),
        outcome={},
    )
