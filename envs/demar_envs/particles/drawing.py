"""Pictures of the particle tasks."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from demar_core.arrays import Array
from demar_envs.pictures import FLOOR, SIDE, Colour, draw_disc

LANDMARK: Colour = (168, 168, 168)
GOAL: Colour = (0, 170, 90)
FOOD: Colour = (245, 200, 40)
FOREST: Colour = (200, 232, 200)

_SQUARE: Colour = (224, 224, 224)
_LEAST_REACH = 1.3
_MARGIN = 1.03


def draw_bodies(position: Array, radius: Array, colours: Sequence[Colour]) -> Array:
    """Bodies at `position` [B, 2], with y upwards, over the square of ±1. The view widens to hold all."""
    reach = max(_LEAST_REACH, _MARGIN * (abs(position) + radius[:, None]).max())
    middle, scale = SIDE / 2, SIDE / 2 / reach
    image = Image.new("RGB", (SIDE, SIDE), FLOOR)
    ImageDraw.Draw(image).rectangle([middle - scale] * 2 + [middle + scale] * 2, outline=_SQUARE, width=2)
    for index in np.argsort(-radius, kind="stable"):  # small bodies stay visible on top of large ones
        centre = middle + scale * position[index] * (1, -1)
        draw_disc(image, centre, max(scale * radius[index], 3), colours[index])
    return np.array(image)
