"""Pieces of observations. Each writes into `out` from index `at` and returns the next free index."""

from demar_core.arrays import Array
from demar_core.compiled import compiled


@compiled()
def write_row(out: Array, at: int, rows: Array, row: int) -> int:
    out[at], out[at + 1] = rows[row, 0], rows[row, 1]
    return at + 2


@compiled()
def write_offsets(out: Array, at: int, position: Array, viewer: int, first: int, stop: int) -> int:
    """The positions of bodies `first` to `stop - 1` relative to the viewer, leaving out its own."""
    for other in range(first, stop):
        if other != viewer:
            out[at] = position[other, 0] - position[viewer, 0]
            out[at + 1] = position[other, 1] - position[viewer, 1]
            at += 2
    return at


@compiled()
def write_surroundings(out: Array, at: int, position: Array, viewer: int, movers: int) -> int:
    """The offsets of the landmarks, then of the other moving bodies."""
    at = write_offsets(out, at, position, viewer, movers, len(position))
    return write_offsets(out, at, position, viewer, 0, movers)


@compiled()
def write_self_and_surroundings(out: Array, at: int, position: Array, velocity: Array, viewer: int) -> int:
    """The viewer's velocity and position, then its surroundings."""
    at = write_row(out, at, velocity, viewer)
    at = write_row(out, at, position, viewer)
    return write_surroundings(out, at, position, viewer, len(velocity))
