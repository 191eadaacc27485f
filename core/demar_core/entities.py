"""Where each unit sits in the flat observations and states of a task with SMAC's layout."""

from dataclasses import dataclass

from demar_core.arrays import Array


@dataclass(frozen=True)
class Block:
    """`count` entities side by side in a flat vector, each with the same features."""

    start: int
    count: int
    features: tuple[str, ...]

    @property
    def stop(self) -> int:
        return self.start + self.count * len(self.features)

    def of(self, vectors: Array) -> Array:
        """[..., count, features], cut from whole vectors [..., size]."""
        return vectors[..., self.start : self.stop].reshape(
            *vectors.shape[:-1], self.count, len(self.features)
        )


@dataclass(frozen=True)
class EntityLayout:
    """Blocks by name, in the order in which they fill their vector."""

    observation: dict[str, Block]
    """`moves`, `enemies`, `allies` (the others, in order) and `own`."""
    state: dict[str, Block]
    """`allies`, `enemies` and `last_actions`."""

    @property
    def observation_size(self) -> int:
        return max(block.stop for block in self.observation.values())

    @property
    def state_size(self) -> int:
        return max(block.stop for block in self.state.values())

    @property
    def actions(self) -> tuple[str, ...]:
        return self.state["last_actions"].features


def blocks(**shapes: tuple[int, tuple[str, ...]]) -> dict[str, Block]:
    """Blocks that follow one another from 0, each given as its count and features."""
    placed, start = {}, 0
    for name, (count, features) in shapes.items():
        placed[name] = Block(start, count, features)
        start = placed[name].stop
    return placed
