"""The member-aware state bonus for continuous states: distances stand in for counts."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch, successor
from demar_learner.exploration.nearest import as_references, neighbour_distances
from demar_learner.exploration.reservoir import Reservoir
from demar_learner.exploration.source import Source
from demar_networks.kernels import kernels_for
from demar_networks.parameters import Layer

_REFERENCES, _WIDTH = 256, 32
_ABSENT = -1


def random_projection(size: int, rng: np.random.Generator) -> Array:
    """[size, at most 32] orthogonal directions, scaled so that squared distances keep their mean."""
    if size <= _WIDTH:
        return np.eye(size, dtype=np.float32)
    directions = np.linalg.qr(rng.standard_normal((size, _WIDTH))).Q
    return np.ascontiguousarray(directions * (size / _WIDTH) ** 0.5, np.float32)


def reference_rows(sizes: list[int], count: int, pooled: bool = False) -> Array:
    """[M, G, count] rows of the members' samples laid end to end.

    A member's groups are its own rows and the others' in turn or, if `pooled`, everyone's in turn.
    """
    owners = np.repeat(np.arange(len(sizes)), sizes)
    in_turn = np.argsort(np.concatenate([np.arange(size) for size in sizes]), kind="stable")
    rows = np.full((len(sizes), 2 - pooled, count), _ABSENT)
    for member, groups in enumerate(rows):
        is_own = owners[in_turn] == member
        choices = [in_turn] if pooled else [in_turn[is_own], in_turn[~is_own]]
        for group, chosen in zip(groups, choices, strict=True):
            group[: len(chosen)] = chosen[:count]
    return rows


class Neighbours(Source):
    """A sample of the states that each member has reached. All else follows from it and from the seed."""

    def __init__(
        self, size: int, members: int, device: torch.device, rng: np.random.Generator, pooled: bool = False
    ) -> None:
        self._samples = [Reservoir(_REFERENCES, device, rng) for _ in range(members)]
        self._projection = torch.tensor(random_projection(size, rng.spawn(1)[0]), device=device)
        width = self._projection.shape[1]
        # These change in place, so that a recorded graph stays valid.
        self._mean = torch.zeros(size, device=device)
        self._layer = Layer(self._projection.clone()[None, None], torch.zeros((1, 1, width), device=device))
        self._references = torch.zeros((members, 2 - pooled, _REFERENCES, width + 1), device=device)
        self._device, self._pooled = device, pooled

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        if self._samples[episode.member].add(states=episode.state[1:]):
            self._refresh()
        return {}

    @torch.no_grad()
    def _refresh(self) -> None:
        states = torch.cat([sample["states"] for sample in self._samples if sample]).float()
        deviation, mean = torch.std_mean(states, 0, correction=0)
        self._mean.copy_(mean)
        self._layer.weight.copy_(self._projection / torch.where(deviation > 1e-8, deviation, 1)[:, None])
        sizes = [len(sample) for sample in self._samples]
        rows = torch.as_tensor(reference_rows(sizes, _REFERENCES, self._pooled), device=self._device)
        self._references.copy_(as_references(self._embed(states)[rows], rows != _ABSENT))

    def _embed(self, states: Tensor) -> Tensor:
        """[..., D] `states` [..., S], standardised and projected."""
        centred = (states - self._mean).view(1, 1, -1, len(self._mean))
        return kernels_for(self._device).linear(centred, self._layer).view(*states.shape[:-1], -1)

    @torch.no_grad()
    def bonus(self, batch: Batch) -> Tensor:
        """[M, R] the next state's remoteness from each of the member's groups of references, summed."""
        return successor(neighbour_distances(self._embed(batch["state"]), self._references).log1p_().sum(1))

    def state(self) -> State:
        return {str(member): sample.state() for member, sample in enumerate(self._samples)}

    def restore(self, state: State) -> None:
        for member, sample in enumerate(self._samples):
            sample.restore(state[str(member)])
        if any(self._samples):
            self._refresh()
