"""An approximation of SAME (Xu et al., 2023): the part that counts each state variable by itself."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_core.task import Features
from demar_learner.batch import Batch, successor
from demar_learner.exploration.baselines.chances import entropy, softmax
from demar_learner.exploration.source import Source

_BINS, _BINS_PER_UNIT, _FINE_RANGE = 128, 8, 0.1


def bins_of(values: Array) -> Array:
    """Real numbers in 128 bins, which are 0.0125 wide near 0 and grow in proportion further out."""
    places = np.rint(_BINS_PER_UNIT * np.arcsinh(values / _FINE_RANGE)) + _BINS // 2
    return places.clip(0, _BINS - 1).astype(np.int16)


def variable_shares(counts: Array) -> Array:
    """[S] a softmax of minus the normalised entropy of each variable's `counts` [S, B].

    A variable that has never changed gets none.
    """
    seen = np.count_nonzero(counts, axis=1)
    shares, varied = np.zeros(len(counts)), counts[seen > 1]
    if len(varied):
        shares[seen > 1] = softmax(-entropy(varied) / np.log(seen[seen > 1]))
    return shares


class VariableCounts(Source):
    def __init__(self, state: Features, device: torch.device) -> None:
        self._is_binned = state.levels is None
        self._counts = np.zeros((state.size, max(state.levels or [_BINS])), np.int64)
        self._bonuses = torch.zeros(self._counts.shape, device=device)
        """What each value of each variable adds to the bonus."""
        self._offsets = self._counts.shape[1] * torch.arange(state.size, device=device)

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        bins = bins_of(episode.state) if self._is_binned else episode.state
        np.add.at(self._counts, (np.arange(bins.shape[1]), bins[1:]), 1)
        return {"bins": bins} if self._is_binned else {}

    def end_round(self) -> None:
        bonuses = variable_shares(self._counts)[:, None] / np.sqrt(self._counts.clip(min=1))
        self._bonuses.copy_(torch.from_numpy(bonuses))

    def bonus(self, batch: Batch) -> Tensor:
        """[M, R] the sum over variables v of share_v / sqrt(N_v(s'_v))."""
        places = batch["bins" if self._is_binned else "state"] + self._offsets
        return successor(self._bonuses.view(-1).index_select(0, places.flatten()).view(places.shape).sum(2))

    def state(self) -> State:
        return {"counts": self._counts}

    def restore(self, state: State) -> None:
        self._counts[:] = state["counts"]
        self.end_round()
