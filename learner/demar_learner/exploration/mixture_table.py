"""The mixture of all past policies on discrete states: a table of the joint actions really taken."""

import math

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.task import TaskSpec
from demar_learner.batch import Batch
from demar_learner.exploration.counting import Tally
from demar_learner.exploration.source import Source
from demar_learner.exploration.visits import CHOICES


def table_surprise(pair_counts: Tensor, state_counts: Tensor, legal: Tensor) -> Tensor:
    """[M, R] -log (C(s, a) + 1) / (C(s) + legal joint actions), with `legal` [M, R, N, A]."""
    log_joint_actions = legal.sum(3, dtype=torch.float32).log().sum(2)  # the product itself can overflow
    return torch.logaddexp(state_counts.log(), log_joint_actions) - pair_counts.log1p()


def table_entropy(pair_counts: Array, state_counts: Array, log_joint_actions: float) -> float:
    """The mean of `table_surprise` over every choice that the counts [·] hold."""
    chosen = state_counts[state_counts > 0]
    total = (chosen * np.logaddexp(np.log(chosen), log_joint_actions)).sum()
    return float((total - (pair_counts * np.log1p(pair_counts)).sum()) / chosen.sum())


def _pair_ids(pairs: Tally, state_ids: Array, episode: Episode) -> Array:
    """[L + 1] with a stand-in for the last row, which holds no choice."""
    return np.append(pairs.identify(np.column_stack([state_ids[:-1], episode.actions])), np.int32(0))


class MixtureTable(Source):
    def __init__(self, spec: TaskSpec, states: Tally, device: torch.device, limit: int) -> None:
        self._states, self._pairs = states, Tally(1, device, limit)
        self._log_joint_actions = spec.agents * math.log(spec.actions)

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        ids = _pair_ids(self._pairs, columns["state_ids"], episode)
        self._pairs.add(ids[:-1])
        return {"pair_ids": ids}

    def bonus(self, batch: Batch) -> Tensor:
        choices = self._states.counts(batch["state_ids"])[..., CHOICES]
        return table_surprise(self._pairs.counts(batch["pair_ids"])[..., 0], choices, batch["legal"])

    def measures(self) -> dict[str, float]:
        if not self._pairs:
            return {}
        counts = self._pairs.column(0), self._states.column(CHOICES)
        return {"mixture_entropy": table_entropy(*counts, self._log_joint_actions)}

    def storage(self) -> list[Tensor]:
        return self._pairs.storage()

    def state(self) -> State:
        return self._pairs.state()

    def restore(self, state: State) -> None:
        self._pairs.restore(state)


class OthersTable(Source):
    """The vanilla policy constraint: each member's mixture holds the other members' choices alone."""

    def __init__(self, members: int, device: torch.device, limit: int) -> None:
        self._tallies = {name: Tally(members, device, limit) for name in ("pair_ids", "choice_ids")}

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        pairs, choices = self._tallies.values()
        ids = {
            "pair_ids": _pair_ids(pairs, columns["state_ids"], episode),
            "choice_ids": choices.identify(columns["state_ids"][:, None]),
        }
        for name, tally in self._tallies.items():
            tally.add(ids[name][:-1], episode.member)
        return ids

    def bonus(self, batch: Batch) -> Tensor:
        counts = (tally.counts(batch[name]) for name, tally in self._tallies.items())
        pairs, choices = (each.sum(2) - each.diagonal(0, 0, 2).T for each in counts)
        return table_surprise(pairs, choices, batch["legal"])

    def storage(self) -> list[Tensor]:
        return [tensor for tally in self._tallies.values() for tensor in tally.storage()]

    def state(self) -> State:
        return {name: tally.state() for name, tally in self._tallies.items()}

    def restore(self, state: State) -> None:
        for name, tally in self._tallies.items():
            tally.restore(state[name])
