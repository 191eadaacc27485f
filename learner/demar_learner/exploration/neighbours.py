"""The member-aware state bonus for continuous states: distances stand in for counts."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch, successor
from demar_learner.exploration.reservoir import Reservoir

_NEIGHBOUR, _REFERENCES = 5, 256


def neighbour_bonus(queries: Tensor, references: Tensor, k: int = _NEIGHBOUR) -> Tensor:
    """[R] log(1 + distance to the k-th nearest of `references` [X, S]), or 0 with too few of them.

    A reference that coincides with a query is taken to be the query's own entry, and does not count.
    """
    if len(references) <= k:
        return queries.new_zeros(len(queries))
    distances, nearest = torch.cdist(queries, references).topk(k + 1, largest=False)
    is_own = (references[nearest[:, 0]] == queries).all(1)
    return torch.where(is_own, distances[:, k], distances[:, k - 1]).log1p()


class Neighbours:
    """A sample of the states that each member has reached."""

    def __init__(self, members: int, device: torch.device, rng: np.random.Generator) -> None:
        self._samples = [Reservoir(_REFERENCES, device, rng) for _ in range(members)]

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        self._samples[episode.member].add(states=episode.state[1:])
        return {}

    def bonus(self, batch: Batch) -> Tensor:
        """[M, R] the next state's remoteness from the member's own states plus that from the others'."""
        samples = {member: sample["states"].float() for member, sample in enumerate(self._samples) if sample}
        deviation, mean = torch.std_mean(torch.cat(list(samples.values())), 0, correction=0)
        deviation = torch.where(deviation > 1e-8, deviation, 1)
        samples = {member: (states - mean) / deviation for member, states in samples.items()}
        queries = (successor(batch["state"]) - mean) / deviation
        bonus = torch.zeros_like(batch["rewards"])
        for member, own in samples.items():
            bonus[member] = neighbour_bonus(queries[member], own)
            if others := [
                states[:: len(samples) - 1] for other, states in samples.items() if other != member
            ]:
                bonus[member] += neighbour_bonus(queries[member], torch.cat(others))
        return bonus

    def storage(self) -> list[Tensor]:
        return [sample["states"] for sample in self._samples if sample]

    def state(self) -> State:
        return {str(member): sample.state() for member, sample in enumerate(self._samples)}

    def restore(self, state: State) -> None:
        for member, sample in enumerate(self._samples):
            sample.restore(state[str(member)])
