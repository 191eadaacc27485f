"""The half of the pitch in which the tasks are played, from above. Workers have only NumPy to draw with."""

import numpy as np

from demar_core.arrays import Array

GRASS, LINE = (222, 238, 218), (130, 160, 130)
AGENT, HELPER, OPPONENT, BALL = (0, 114, 178), (140, 190, 225), (213, 64, 0), (32, 32, 36)

_HEIGHT, _WIDTH = 480, 400
_SCALE = np.array([54.4, 83.6]) * 6.4  # the engine's metres per unit of x and y, times pixels per metre
_CENTRE_SPOT = np.array([24, _HEIGHT // 2])
_BOXES = ((0.0, 1.0, 0.42), (0.7, 1.0, 0.24), (1.0, 1.04, 0.044))
"""The half, the penalty area and the goal: from x, to x, and half the extent in y."""


def draw_pitch(agents: Array, helpers: Array, opponents: Array, ball: Array) -> Array:
    """[height, width, 3] uint8. Players' rows start with x and y, and the ball with x, y and height."""
    picture = np.full((_HEIGHT, _WIDTH, 3), GRASS, dtype=np.uint8)
    for start, end, reach in _BOXES:
        (left, top), (right, bottom) = _pixel(np.array([[start, -reach], [end, reach]]))
        picture[[top, bottom], left : right + 1] = LINE
        picture[top:bottom, [left, right]] = LINE
    for players, colour in ((helpers, HELPER), (opponents, OPPONENT), (agents, AGENT)):
        for player in players:
            picture[_disc(player[:2], 7)] = colour
    picture[_disc(ball[:2], 3.5 + ball[2] / 2)] = BALL
    return picture


def _pixel(places: Array) -> Array:
    return (_CENTRE_SPOT + _SCALE * places).round().astype(int)


def _disc(place: Array, radius: float) -> Array:
    """[height, width] bool."""
    column, row = _pixel(place)
    rows, columns = np.ogrid[:_HEIGHT, :_WIDTH]
    return (rows - row) ** 2 + (columns - column) ** 2 <= radius**2
