"""Rewards and endings, compiled. Records and sizes as in `world`."""

from demar_core.arrays import Array
from demar_envs.battle.world import kernel

KILL_POINTS = 10
WIN_POINTS = 200
WIN_RETURN = 20
"""The dense return of a win in which no enemy recovered."""


def full_points(enemy_bodies: Array) -> float:
    """What enemies are worth at the start: their health, shields, deaths and defeat."""
    return WIN_POINTS + float((enemy_bodies["health"] + enemy_bodies["shield"] + KILL_POINTS).sum())


@kernel
def score(
    units: Array,
    allies: int,
    playing: Array,
    sparse: bool,
    scale: float,
    points: Array,
    reward: Array,
    terminated: Array,
) -> None:
    """Pay the slots `playing` [E] for the fall in `points` [E]: what their enemies are still worth."""
    for slot in range(len(units)):
        if not playing[slot]:
            continue
        lost, left = True, 0.0
        for index in range(units.shape[1]):
            unit = units[slot, index]
            if unit.health > 0 and index < allies:
                lost = False
            elif unit.health > 0:
                left += unit.health + unit.shield + KILL_POINTS
        won = left == 0
        if not won:
            left += WIN_POINTS
        reward[slot] = won if sparse else scale * max(points[slot] - left, 0.0)
        points[slot], terminated[slot] = left, won or lost
