"""How often each member has reached each discrete state."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.task import TaskSpec
from demar_learner.batch import Batch, successor
from demar_learner.exploration.counting import Tally
from demar_learner.exploration.source import Source

CHOICES = -1
"""After each member's arrivals in a state, its tally counts the joint actions that were chosen in it."""


def state_bonus(counts: Tensor, totals: Tensor) -> Tensor:
    """[M, R] -log d_i(s) - log rho_i(s): rarity under member i's own visits and under the others'.

    `counts[i, r, m]` is member m's visits to row r of i's batch, and `totals` [M] each member's steps.
    """
    members = len(totals)
    bonus = -((counts.diagonal(0, 0, 2).T + 1) / (totals[:, None] + 1)).log()
    if members == 1:
        return bonus
    others = 1 - torch.eye(members, device=counts.device)
    shares = others / (totals.clamp(min=1) * (members - 1))
    return (
        bonus - ((counts * shares[:, None]).sum(2) + 1 / (1 + (others * totals).sum(1, keepdim=True))).log()
    )


class Visits(Source):
    def __init__(self, spec: TaskSpec, members: int, device: torch.device, limit: int) -> None:
        self.tally = Tally(members + 1, device, limit)
        self._totals = torch.zeros(members, dtype=torch.int64, device=device)
        self.heat = np.zeros((members, spec.board or 0, spec.board or 0), np.int64)
        self._agents = spec.agents

    @property
    def distinct(self) -> int:
        return len(self.tally)

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        ids = self.tally.identify(episode.state)
        self.tally.add(ids[1:], episode.member)
        self.tally.add(ids[:-1], CHOICES)
        self._totals[episode.member] += episode.steps
        if self.heat.size:
            places = episode.state[1:, : 2 * self._agents]
            np.add.at(self.heat[episode.member], (places[:, 1::2], places[:, ::2]), 1)
        return {"state_ids": ids}

    def _next_counts(self, batch: Batch) -> Tensor:
        return self.tally.counts(successor(batch["state_ids"]))[..., :CHOICES]

    def bonus(self, batch: Batch) -> Tensor:
        return state_bonus(self._next_counts(batch), self._totals)

    def pooled_bonus(self, batch: Batch) -> Tensor:
        """[M, R] -log d(s') under the whole population's visits: the vanilla objective."""
        return -((self._next_counts(batch).sum(2) + 1) / (self._totals.sum() + 1)).log()

    def count_bonus(self, batch: Batch) -> Tensor:
        """[M, R] 1 / sqrt(N(s')), whoever made the visits."""
        return self._next_counts(batch).sum(2).clamp_(min=1).rsqrt_()

    def storage(self) -> list[Tensor]:
        return self.tally.storage()

    def state(self) -> State:
        return {"tally": self.tally.state(), "totals": self._totals.cpu().numpy(), "heat": self.heat}

    def restore(self, state: State) -> None:
        self.tally.restore(state["tally"])
        self._totals.copy_(torch.from_numpy(state["totals"]))
        self.heat[:] = state["heat"]
