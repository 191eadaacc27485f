"""Sets what the networks expect of the newest episodes beside what those episodes really returned."""

from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

import numpy as np
import torch

from demar_core.arrays import Array
from demar_core.settings import LearnerSettings
from demar_learner.batch import Batch, pack
from demar_learner.mirror import FIRST, STEPS, Mirror
from demar_learner.mixers import chosen
from demar_learner.readings import draw_noise_keys
from demar_learner.values import Values
from demar_networks.agents import ensemble_mean

_MOST_ROWS = 6400  # over all members
_MOST_BATCHES = 8


def returns_to_go(rewards: Array, terminated: bool, gamma: float) -> Array:
    """[L] the discounted sum of `rewards` [L] from each step on.

    An episode that was cut short is taken to go on for ever, at the mean reward of its last quarter.
    """
    tail = 0.0 if terminated or gamma == 1 else rewards[3 * len(rewards) // 4 :].mean() / (1 - gamma)
    backwards = accumulate(rewards[::-1].tolist(), lambda later, reward: reward + gamma * later, initial=tail)
    return np.fromiter(backwards, np.float64)[:0:-1]


@dataclass(frozen=True)
class Findings:
    """Of T steps of one member, in the task's reward units."""

    episodes: list[tuple[Array, bool]]
    """The rewards of each, and whether it terminated."""
    q_tot: Array
    """[T] the mean over mixers, at the actions taken."""
    q_agent: Array
    """[T] the mean over agents."""
    sensitivity: Array
    """[T] dQ_tot/dQ_i, the mean over agents and mixers."""

    def returns(self, gamma: float) -> Array:
        """[T]"""
        return np.concatenate([returns_to_go(*episode, gamma) for episode in self.episodes])


def newest_batch(mirror: Mirror, members: int, batch_size: int) -> Batch:
    """Each member's latest whole episodes: at least one, and few enough to cost about two updates."""
    drawn = np.zeros((members, _MOST_BATCHES * batch_size, 3), np.int64)
    for member, pool in enumerate(mirror.pools[:members]):
        newest = pool.newest(drawn.shape[1])
        count = min(len(newest), max(1, np.sum((newest[:, STEPS] + 1).cumsum() <= _MOST_ROWS // members)))
        drawn[member, :count] = newest[:count]
    drawn = drawn[:, drawn[..., STEPS].any(0)]
    return pack(mirror.columns, drawn[..., FIRST], drawn[..., STEPS])


def probe(values: Values, batch: Batch, unit: float, task_weight: float) -> dict[int, Findings]:
    """By member, for those that have episodes. `unit` is what training multiplies rewards by."""
    keys = draw_noise_keys(len(batch.rows), np.random.default_rng(0))
    redraws = values.noise is not None and values.noise.redraws
    readings = values.readings(batch, torch.as_tensor(keys, device=batch.rows.device) if redraws else None)
    actions = batch["actions"].clamp(min=0).long()
    with torch.no_grad():
        q = ensemble_mean(values.agent(values.agent_layers, readings.online_inputs, batch.sequences)[0])
    q_tot = ensemble_mean(values.mixer(values.mixer_layers, q.requires_grad_(), actions, readings.before)[0])
    (slopes,) = torch.autograd.grad(q_tot.sum(), q, materialize_grads=True)

    figures = torch.stack([q_tot / unit, chosen(q, actions).mean(2) / unit, chosen(slopes, actions).mean(2)])
    host = figures.detach(), batch["rewards"], batch["terminal"], batch.is_step
    by_row, rewards, terminal, is_step = (tensor.cpu().numpy() for tensor in host)
    findings = {}
    for member in np.flatnonzero(is_step.any(1)).tolist():
        rows = np.flatnonzero(is_step[member])
        episodes = [
            (task_weight * rewards[member, steps].astype(np.float64), bool(terminal[member, steps[-1]]))
            for steps in np.split(rows, 1 + np.flatnonzero(np.diff(rows) > 1))
        ]
        findings[member] = Findings(episodes, *by_row[:, member, rows].astype(np.float64))
    return findings


def mean_figures(findings: list[Findings], settings: LearnerSettings) -> dict[str, float]:
    """The metrics, as means over members."""
    columns = {
        "q_estimate": [found.q_tot for found in findings],
        "q_true": [found.returns(settings.gamma) for found in findings],
        "q_agent": [found.q_agent for found in findings],
    }
    if settings.mixer != "none":
        columns["sensitivity"] = [found.sensitivity for found in findings]
    return {name: fmean(steps.mean() for steps in members) for name, members in columns.items()}
