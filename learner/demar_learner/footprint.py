"""Refuses a run whose replay, weights or batches cannot fit in memory."""

import math
from pathlib import Path

import numpy as np
import psutil
import torch

from demar_core.errors import SettingsError
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_learner.composition import compose
from demar_learner.mirror import HEADROOM
from demar_networks.kernels import portable

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_FLOAT = 4
_COPIES_OF_WEIGHTS = 8  # online, target, drawn subset, gradient and its parts, two moments, published


def episode_rows(spec: TaskSpec, settings: Settings) -> int:
    return 1 + min(spec.episode_steps, settings.env.max_steps or spec.episode_steps)


def replay_rows(spec: TaskSpec, settings: Settings) -> int:
    """The rows that a full replay of typical episodes holds."""
    replay = settings.replay
    return (
        settings.of_trained_members().population.size * replay.capacity + replay.successes
    ) * episode_rows(spec, settings)


def _row_bytes(spec: TaskSpec) -> int:
    return (
        spec.views * spec.observation.size * np.dtype(spec.observation.dtype).itemsize
        + spec.state.size * np.dtype(spec.state.dtype).itemsize
        + spec.agents * (spec.actions + 2)
        + 13  # the reward, the terminal flag and two ids
    )


def replay_bytes(spec: TaskSpec, settings: Settings) -> float:
    return HEADROOM * replay_rows(spec, settings) * _row_bytes(spec)


def host_memory() -> int:
    """The machine's memory, or its container's limit."""
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    return int(min(psutil.virtual_memory().total, math.inf if limit == "max" else int(limit)))


def memory_needs(spec: TaskSpec, settings: Settings) -> dict[str, float]:
    """The bytes on the learner's device, by their use."""
    learner, members = settings.learner, settings.of_trained_members().population.size
    row_bytes = _row_bytes(spec)
    agent, state, *_, ensembles = compose(spec, settings, portable, torch.device("cpu"))
    parameters = sum(layout.size * copies for layout, copies in ensembles.values())
    activations = agent.activations * agent.lanes * learner.agent_nets
    activations += sum(
        layout.outputs * copies for name, (layout, copies) in ensembles.items() if name != "agent"
    )
    if learner.target_rule == "sub-avg":  # its copies take no gradient, and so a fraction of the room
        mixer, past = ensembles["mixer"][0], learner.past_mixers * learner.mixers
        parameters += past * mixer.size // 4
        activations += past * mixer.outputs // 2
    if learner.target_rule == "softmax" and settings.device != "cpu":  # every unit of every deviation at once
        activations += learner.mixers * spec.agents * spec.actions * learner.mixer_width
    if settings.env.noise != "none":  # one-hots are written out, for the online and the target networks
        activations += agent.lanes * agent.width + state.size + state.hot_size
    rows = episode_rows(spec, settings)
    sampled = learner.batch_size * (rows if agent.recurrent else min(rows, learner.window + 1))
    return {
        "replay (lower replay.capacity)": replay_bytes(spec, settings),
        "weights (lower learner.hidden or the ensembles)": members * parameters * _FLOAT * _COPIES_OF_WEIGHTS,
        "a batch (lower learner.batch_size)": members * sampled * (row_bytes + 2 * _FLOAT * activations),
        "episodes in play (lower actor.envs)": 3 * settings.actor.envs * rows * row_bytes,
    }


def check_memory(spec: TaskSpec, settings: Settings, device: torch.device) -> None:
    needs = memory_needs(spec, settings)
    memory = torch.cuda.mem_get_info(device)[1] if device.type == "cuda" else host_memory()
    if sum(needs.values()) > memory:
        largest = max(needs, key=needs.__getitem__)
        raise SettingsError(
            f"This run needs about {sum(needs.values()) / 1e9:,.1f} GB of memory, and {device} has "
            f"{memory / 1e9:,.1f} GB. {needs[largest] / 1e9:,.1f} GB of that is for {largest}."
        )
