"""What an environment needs in order to be watched, and what the built-in tasks draw with."""

from typing import Protocol

import numpy as np
from PIL import Image, ImageDraw

from demar_core.arrays import Array
from demar_core.task import VectorEnv

SIDE = 480
"""The usual side of a built-in task's picture, in pixels."""

Colour = tuple[int, int, int]
FLOOR: Colour = (255, 255, 255)
SOLID: Colour = (64, 64, 72)
TEAM: Colour = (0, 114, 178)
OPPONENT: Colour = (213, 64, 0)

_OVERSAMPLING = 4  # Pillow draws hard edges, so discs are drawn larger and shrunk


class DrawnEnv(VectorEnv, Protocol):
    def picture(self, slot: int) -> Array:
        """[height, width, 3] uint8: how the slot looks now."""


def draw_disc(image: Image.Image, centre: Array, radius: float, colour: Colour) -> None:
    """A smooth disc with a dark rim. Lengths are in pixels."""
    corner = np.floor(centre - radius).astype(int)
    side = _OVERSAMPLING * (int(2 * radius) + 2)
    disc = Image.new("RGBA", (side, side))
    middle, reach = _OVERSAMPLING * (centre - corner), _OVERSAMPLING * radius
    ImageDraw.Draw(disc).ellipse([*(middle - reach), *(middle + reach - 1)], colour, SOLID, _OVERSAMPLING)
    disc = disc.reduce(_OVERSAMPLING)
    image.paste(disc, corner.tolist(), disc)
