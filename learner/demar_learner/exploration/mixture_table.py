"""The mixture of all past policies on discrete states: a table of the joint actions really taken."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch
from demar_learner.exploration.tally import Tally
from demar_learner.exploration.visits import CHOICES


def table_surprise(pair_counts: Tensor, state_counts: Tensor, legal: Tensor) -> Tensor:
    """[M, R] -log (C(s, a) + 1) / (C(s) + legal joint actions), with `legal` [M, R, N, A]."""
    log_joint_actions = legal.sum(3, dtype=torch.float32).log().sum(2)  # the product itself can overflow
    return torch.logaddexp(state_counts.log(), log_joint_actions) - pair_counts.log1p()


class MixtureTable:
    def __init__(self, states: Tally, device: torch.device) -> None:
        self._states, self._pairs = states, Tally(1, device)

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        ids = self._pairs.identify(np.column_stack([columns["state_ids"][:-1], episode.actions]))
        self._pairs.add(ids)
        return {"pair_ids": np.append(ids, np.int32(0))}

    def bonus(self, batch: Batch) -> Tensor:
        choices = self._states.counts(batch["state_ids"])[..., CHOICES]
        return table_surprise(self._pairs.counts(batch["pair_ids"])[..., 0], choices, batch["legal"])

    def storage(self) -> list[Tensor]:
        return self._pairs.storage()

    def state(self) -> State:
        return self._pairs.state()

    def restore(self, state: State) -> None:
        self._pairs.restore(state)
