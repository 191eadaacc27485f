"""Each grid task as maps of cells, indexed [x, y]. x grows rightwards and y downwards."""

from dataclasses import dataclass

import numpy as np

from demar_core.arrays import Array

WALL = 8
"""A lock that no switch opens. Doors use the bits below it."""


@dataclass(frozen=True)
class Layout:
    """A state is x0, y0, x1, y1, followed by the open doors' bits, or the box's x and y, or nothing."""

    start: tuple[int, ...]
    levels: tuple[int, ...]
    locks: Array
    """[G, G] the door bit needed to enter a cell; 0 for a free one."""
    switches: Array
    """[G, G] the door bits that an agent on a cell opens. Of two occupied switches the larger counts."""
    goal: Array
    """[G, G] bool: where both agents must stand, or the box's centre if there is one."""
    has_box: bool = False


def room_layout(size: int) -> Layout:
    """An empty grid whose goal is the far corner."""
    x, y = np.indices((size, size))
    edge = size - max(1, size // 10)
    return Layout(_corner_start(size), (size,) * 4, _empty(size), _empty(size), (x >= edge) & (y >= edge))


def pass_layout(size: int) -> Layout:
    """Two halves joined by a door, with a round switch in each."""
    x, y = np.indices((size, size))
    middle, near, far = size // 2, size // 10, 4 * size // 5
    locks, switches = _empty(size), _empty(size)
    locks[middle] = WALL
    locks[middle, middle - near : middle + near + 1] = 1
    for switch_x, switch_y in (near, far), (far, near):
        switches[(x - switch_x) ** 2 + (y - switch_y) ** 2 <= (1.5 * near) ** 2] = 1
    return Layout((*_corner_start(size), 0), (size,) * 4 + (2,), locks, switches, x > middle)


def secret_room_layout(size: int) -> Layout:
    """A hall whose switch opens three rooms; the switch in a room opens only that room."""
    x, y = np.indices((size, size))
    middle, far, reach = size // 2, 4 * size // 5, max(1, size // 20)
    upper_wall, lower_wall = size // 3, 2 * size // 3
    locks, switches = _empty(size), _empty(size)
    locks[middle] = WALL
    locks[middle:, [upper_wall, lower_wall]] = WALL
    switches[(x < middle) & (abs(x - size // 5) <= reach) & (abs(y - far) <= reach)] = 0b111
    for bit, above, below in (4, -1, upper_wall), (2, upper_wall, lower_wall), (1, lower_wall, size):
        centre = (max(above, 0) + below) // 2
        rows = (above < y) & (y < below) & (abs(y - centre) <= reach)
        locks[rows & (x == middle)] = bit
        switches[rows & (x > middle) & (abs(x - far) <= reach)] = bit
    # As in CMAE, the goal skips the column behind the door and includes the middle room's top row.
    goal = (x >= middle + 2) & (y <= upper_wall + 1)
    return Layout((*_corner_start(size), 0), (size,) * 4 + (8,), locks, switches, goal)


def push_box_layout(size: int) -> Layout:
    """A 3x3 box in the centre, to be pushed to any border."""
    centre = size // 2
    outer, inner = min(centre + 4, size - 1), centre + 2
    goal = np.ones((size, size), np.bool_)
    goal[2:-2, 2:-2] = False
    start = (outer, outer, inner, inner, centre, centre)
    return Layout(start, (size,) * 6, _empty(size), _empty(size), goal, has_box=True)


def _corner_start(size: int) -> tuple[int, ...]:
    near = size // 10
    return near + 1, near + 1, near, near


def _empty(size: int) -> Array:
    return np.zeros((size, size), np.int16)
