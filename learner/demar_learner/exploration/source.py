"""What every part of an exploration method can do."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.episode import Episode
from demar_learner.batch import Batch
from demar_learner.launching import Given


class Source:
    """Learns from collected episodes, and saves what it has learnt."""

    def record(self, episode: Episode, columns: dict[str, Array]) -> dict[str, Array]:
        """Count an episode and return columns to store with it. `columns` are those of earlier sources."""
        raise NotImplementedError

    def end_round(self) -> None:
        """The episodes that arrived together have all been recorded."""

    def measures(self) -> dict[str, float]:
        """Figures for a row of metrics."""
        return {}

    def storage(self) -> list[Tensor]:
        """The tensors that an update reads and that may be replaced or resized."""
        return []

    def state(self) -> State:
        raise NotImplementedError

    def restore(self, state: State) -> None:
        raise NotImplementedError


class Trainer(Protocol):
    """Takes part in each tick."""

    def plan(self, active: Array) -> Given:
        """The host's half, for the `active` [M] members."""

    def update(self, batch: Batch, task_rewards: Tensor, given: dict[str, Tensor]) -> Tensor | None:
        """The device's half. It may give a number to minimise too, in units of the members' mean loss."""


class Term(NamedTuple):
    """One bonus in a method's sum."""

    bonus: Callable[[Batch], Tensor]
    """[M, R] of each step, unweighted."""
    weight: float | None
    """None scales it to its own spread."""
    share: float = 1.0
    """Of `population.spread`, which it then gets."""
