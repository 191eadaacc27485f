"""Who fights where. x grows eastwards and y northwards."""

from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from demar_core.arrays import Array
from demar_envs.battle.units import KINDS, Team, read_team

MAP_SIDE = 32
_GAP = 0.05


class Arena(NamedTuple):
    """A walkable rectangle, and the centres of the teams' starts."""

    low: tuple[float, float]
    high: tuple[float, float]
    allies: tuple[float, float] = (9, 16)
    enemies: tuple[float, float] = (23, 16)


ARENAS = {
    "lane": Arena((0, 8), (32, 24)),
    "square": Arena((3, 3), (29, 29)),
    "plateau": Arena((8, 8), (22, 20), (14.6, 9.49), (14.41, 16.76)),
}


class Map(NamedTuple):
    allies: Team
    enemies: Team
    max_steps: int
    arena: Arena


def make_map(allies: str, enemies: str, max_steps: int, arena: str = "lane") -> Map:
    return Map(read_team(allies), read_team(enemies), max_steps, ARENAS[arena])


MAPS = {
    "3m": make_map("3m", "3m", 60),
    "2s3z": make_map("2s3z", "2s3z", 120),
    "3s5z": make_map("3s5z", "3s5z", 150),
    "3s_vs_4z": make_map("3s", "4z", 200, "square"),
    "5m_vs_6m": make_map("5m", "6m", 70),
    "8m_vs_9m": make_map("8m", "9m", 120),
    "10m_vs_11m": make_map("10m", "11m", 150),
    "6h_vs_8z": make_map("6h", "8z", 150, "plateau"),
}


def starts(battle: Map) -> Array:
    """[U, 2]: the allies, ordered by kind, x and y as in SMAC, then the enemies, mirrored through a point."""
    allies, kinds = _formation(battle.allies), np.array([list(KINDS).index(name) for name in battle.allies])
    allies = allies[np.lexsort((allies[:, 1], allies[:, 0], kinds))]
    return np.concatenate([battle.arena.allies + allies, battle.arena.enemies - _formation(battle.enemies)])


def _formation(team: Team) -> Array:
    """[units, 2]: the rows of a square, each filled from the west, centred on the origin."""
    radii, side = np.array([KINDS[name].radius for name in team]), ceil(sqrt(len(team)))
    rows = np.split(radii, range(side, len(team), side))
    x = np.concatenate([_side_by_side(row) for row in rows])
    y = _side_by_side(np.array([row.max() for row in rows]))[np.arange(len(team)) // side]
    places = np.stack([x, y], 1)
    return places - (places + radii[:, None]).max(0) / 2


def _side_by_side(radii: Array) -> Array:
    """The centres of discs in a line that starts at 0."""
    return (2 * radii + _GAP).cumsum() - radii - _GAP
