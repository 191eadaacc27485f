"""The records that the compiled code works on.

Sizes: E slots, N allies, U units. The allies come first among the units.
"""

from typing import get_type_hints

import numpy as np

from demar_core.arrays import Array
from demar_core.compiled import compiled
from demar_core.entities import Block, EntityLayout
from demar_envs.battle.maps import Map
from demar_envs.battle.units import KINDS, Kind

kernel = compiled(error_model="numpy")
"""Without checks for division by zero, numba can drop most of its reference counting."""

NOBODY = -1
DICE_MODULUS = 2**31 - 1

BODY = np.dtype(
    [
        *get_type_hints(Kind).items(),
        ("traits", int),  # how many features follow those that every unit has: its shield, then its kind
        ("kind_trait", int),  # which of them marks its kind, or -1
    ],
    align=True,
)
"""What never changes about a unit."""

UNIT = np.dtype(
    [
        ("x", float),
        ("y", float),
        ("health", float),  # 0 once it is dead
        ("shield", float),
        ("cooldown", float),  # ticks until it may attack
        ("shield_delay", int),  # ticks until its shield recovers
        ("target", int),  # a unit, or NOBODY
        ("goal_x", float),  # where it walks while it has no target
        ("goal_y", float),
        ("has_goal", bool),
        ("walking", bool),  # in this tick
    ],
    align=True,
)


def bodies_of(battle: Map, layout: EntityLayout) -> Array:
    """[U] BODY."""

    def records(team: tuple[str, ...], block: Block) -> list[tuple[float, ...]]:
        traits = block.features[block.features.index("y") + 1 :]
        return [(*KINDS[name], len(traits), traits.index(name) if name in traits else -1) for name in team]

    allies = records(battle.allies, layout.state["allies"])
    return np.array(allies + records(battle.enemies, layout.state["enemies"]), BODY)


def spawn(battle: Map, bodies: Array, starts: Array, shift: float, seeds: Array) -> tuple[Array, Array]:
    """Units [E, U] near their `starts` [U, 2], and each slot's dice [E], from which `rules` draws."""
    allies, arena = len(battle.allies), battle.arena
    draws = np.array([np.random.default_rng(seed).random(5) for seed in seeds]).reshape(-1, 5)
    shifts = shift * (2 * draws[:, :4].reshape(-1, 2, 2) - 1)  # [E, side, axis]
    radii = bodies["radius"][:, None]
    least = np.maximum.reduceat(arena.low + radii - starts, [0, allies])
    most = np.minimum.reduceat(arena.high - radii - starts, [0, allies])
    shifts = shifts.clip(least, most)  # a wall holds back the whole team
    places = starts + shifts.repeat([allies, len(battle.enemies)], 1)

    units = np.zeros((len(seeds), len(bodies)), UNIT)
    units["x"], units["y"] = places[..., 0], places[..., 1]
    units["health"], units["shield"], units["target"] = bodies["health"], bodies["shield"], NOBODY
    enemies, goals = units[:, allies:], arena.allies + shifts[:, :1]
    enemies["goal_x"], enemies["goal_y"], enemies["has_goal"] = goals[..., 0], goals[..., 1], True
    return units, 1 + (draws[:, 4] * (DICE_MODULUS - 1)).astype(np.int64)
