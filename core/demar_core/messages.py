"""What the roles hand to each other, episodes aside."""

from dataclasses import dataclass, field

from demar_core.arrays import Array

OWN_CHOICE = -1
"""In a script, where an agent chooses for itself."""


@dataclass(frozen=True)
class Weights:
    """All that is needed to act as any member."""

    agents: Array
    """[M, K, P] float32: the parameters of each agent network."""
    shift: Array
    """[O] float32: subtracted from observations where they are normalised."""
    scale: Array
    """[O] float32: then multiplies them."""


@dataclass(frozen=True)
class Assignment:
    """The coordinator's orders for one round of training episodes."""

    weights: Weights
    selection: Array
    """[M] the chance that a slot plays as each member."""
    epsilon: float
    seed: tuple[int, ...]
    """Decides all of the round's randomness, so an actor has no state to save."""
    scripts: Array | None = None
    """[E, T, N] the actions that each slot's agents must take at each step. Embedded runs only."""


@dataclass(frozen=True)
class Score:
    """The learner's verdict on one episode."""

    member: int
    steps: int
    task_return: float
    bonus: float
    """The weighted, uncentred bonuses summed over its steps, in the task's reward units."""


@dataclass(frozen=True)
class Diagnostics:
    """The learner's figures since the start of the run."""

    updates: int
    sums: dict[str, float]
    """Each metric summed over those updates."""
    states_visited: int | None
    """Distinct states, where they can be counted."""
    heat: Array | None
    """[M, y, x] steps that each member's agents spent in each cell, on a grid."""
    measures: dict[str, float] | None = field(default_factory=dict)
    """Further metrics, as they stand now. None where they were not taken: an evaluation waits for them."""
    warning: str = ""
    """What is wrong with the values, and its remedy."""
    scripts: Array | None = None
    """For the next `Assignment`, where the exploration method writes any."""
