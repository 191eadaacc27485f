"""Where each entity sits in SMAC's flat observations and states, and what the actions mean."""

from collections.abc import Iterator
from dataclasses import dataclass

from demar_core.arrays import Array
from demar_envs.battle.units import KINDS, Team

NO_OP, STOP, FIRST_MOVE, FIRST_ATTACK = 0, 1, 2, 6
"""Action `FIRST_ATTACK + j` attacks enemy j."""
MOVES = ("north", "south", "east", "west")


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
        return self.observation["own"].stop

    @property
    def state_size(self) -> int:
        return self.state["last_actions"].stop

    @property
    def actions(self) -> tuple[str, ...]:
        return self.state["last_actions"].features


def entity_layout(allies: Team, enemies: Team) -> EntityLayout:
    """Kinds are shown only if a team is mixed, and the enemies' in reverse order, as on SMAC's 2s3z."""
    mixed = len(set(allies)) > 1 or len(set(enemies)) > 1
    kinds = tuple(name for name in KINDS if mixed and name in allies + enemies)
    ally, enemy = _shield(allies) + kinds, _shield(enemies) + kinds[::-1]
    seen = ("distance", "dx", "dy", "health")
    actions = ("no_op", "stop", *MOVES, *(f"attack_{index}" for index in range(len(enemies))))
    observation = _blocks(
        moves=(1, MOVES),
        enemies=(len(enemies), ("attackable", *seen, *enemy)),
        allies=(len(allies) - 1, ("visible", *seen, *ally)),
        own=(1, ("health", *ally)),
    )
    state = _blocks(
        allies=(len(allies), ("health", "cooldown", "x", "y", *ally)),
        enemies=(len(enemies), ("health", "x", "y", *enemy)),
        last_actions=(len(allies), actions),
    )
    return EntityLayout(dict(observation), dict(state))


def _shield(team: Team) -> tuple[str, ...]:
    return ("shield",) if any(KINDS[name].shield for name in team) else ()


def _blocks(**shapes: tuple[int, tuple[str, ...]]) -> Iterator[tuple[str, Block]]:
    start = 0
    for name, (count, features) in shapes.items():
        block = Block(start, count, features)
        yield name, block
        start = block.stop
