"""The state of the particle worlds in all slots, and how it starts. Sizes as in `physics`."""

from dataclasses import dataclass

import numpy as np

from demar_core.arrays import Array
from demar_core.compiled import compiled


@dataclass(frozen=True)
class World:
    position: Array
    """[E, B, 2] float64."""
    velocity: Array
    """[E, M, 2] float64."""
    goal: Array
    """[E] the body index of one landmark, for tasks that single one out."""

    @classmethod
    def start(cls, bodies: Array, movers: int, seeds: Array) -> "World":
        """Bodies at rest, placed by each slot's own seed."""
        position, goal = _scatter(bodies, movers, np.asarray(seeds, np.uint64))
        return cls(position, np.zeros((len(seeds), movers, 2)), goal)


@compiled()
def _scatter(bodies: Array, movers: int, seeds: Array) -> tuple[Array, Array]:
    position = np.empty((len(seeds), len(bodies), 2))
    goal = np.empty(len(seeds), np.int64)
    for slot, seed in enumerate(seeds):
        for index in range(len(bodies)):
            for axis in range(2):
                unit = _uniform(seed, 1 + 2 * index + axis)
                position[slot, index, axis] = (2 * unit - 1) * bodies[index].start_range
        goal[slot] = movers + int(_uniform(seed, 0) * (len(bodies) - movers))
    return position, goal


@compiled()
def _uniform(seed: np.uint64, draw: int) -> float:
    """A seed's `draw`-th number in [0, 1), by SplitMix64. Seeding a NumPy generator costs far more."""
    bits = ((seed << np.uint64(32)) + np.uint64(draw + 1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(11)) / 2.0**53
