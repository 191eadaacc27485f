"""Exploration via information-theoretic influence (Wang et al., 2020), on the grids."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch
from demar_learner.exploration.counting import Tally
from demar_learner.exploration.source import Source

_ARRIVAL, _ATTEMPT, _OUTCOME = range(3)
"""What is counted of an agent: its next state, its state and action, and all three."""


def own_states(states: Array, agents: int) -> Array:
    """[L, N, ·] each agent's number and cell, then the variables of `states` [L, S] that are nobody's."""
    cells, rest = states[:, : 2 * agents].reshape(-1, agents, 2), states[:, None, 2 * agents :]
    numbers = np.broadcast_to(np.arange(agents, dtype=states.dtype)[:, None], (len(states), agents, 1))
    return np.concatenate([numbers, cells, rest.repeat(agents, 1)], 2)


class Influence(Source):
    def __init__(self, device: torch.device, limit: int) -> None:
        self._tally = Tally(1, device, limit)  # the three kinds of row differ in width, and so never meet

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        steps, agents = episode.actions.shape
        own = own_states(episode.state, agents)
        attempts = np.concatenate([own[:-1], episode.actions[..., None]], 2)
        ids = np.zeros((steps + 1, agents, 3), np.int32)
        for kind, rows in enumerate((own[1:], attempts, np.concatenate([attempts, own[1:]], 2))):
            ids[:-1, :, kind] = self._tally.identify(rows.reshape(steps * agents, -1)).reshape(steps, agents)
        self._tally.add(ids[:-1].ravel())
        return {"own_ids": ids}

    def _counts(self, batch: Batch) -> Tensor:
        return self._tally.counts(batch["own_ids"])[..., 0]

    def curiosity(self, batch: Batch) -> Tensor:
        """[M, R] the mean over agents of 1 / sqrt(N_j(s'_j) + 1)."""
        return (self._counts(batch)[..., _ARRIVAL] + 1).rsqrt_().mean(2)

    def influence(self, batch: Batch) -> Tensor:
        """[M, R] the mean over agents of log p(s'_k | s, a) / p(s'_k | s_k, a_k). Here the first is 1."""
        logs = self._counts(batch).clamp_(min=1).log_()
        return (logs[..., _ATTEMPT] - logs[..., _OUTCOME]).mean(2)

    def storage(self) -> list[Tensor]:
        return self._tally.storage()

    def state(self) -> State:
        return self._tally.state()

    def restore(self, state: State) -> None:
        self._tally.restore(state)
