"""Pictures of a battle."""

import numpy as np
from PIL import Image, ImageDraw

from demar_core.arrays import Array
from demar_envs.battle.maps import Map
from demar_envs.battle.world import NOBODY
from demar_envs.pictures import FLOOR, OPPONENT, SOLID, TEAM, Colour, draw_disc

HEALTH: Colour = (0, 170, 90)
SHIELD: Colour = (86, 200, 250)

_LOST: Colour = (224, 224, 224)
_SIDE = 704  # pixels; units would be specks in the other tasks' size
_BAR = 3


def draw_battle(battle: Map, bodies: Array, units: Array) -> Array:
    """The living `units` [U] with north upwards: their initials, their attacks and what they have left."""
    low, high = np.array(battle.arena.low), np.array(battle.arena.high)
    scale = _SIDE / (high - low).max()

    def pixels(points: Array) -> Array:
        return _SIDE / 2 + scale * (points - (low + high) / 2) * (1, -1)

    image = Image.new("RGB", (_SIDE, _SIDE), SOLID)
    pen = ImageDraw.Draw(image)
    pen.rectangle(np.sort(pixels(np.stack([low, high])), 0).ravel().tolist(), FLOOR)
    centres, radii = pixels(np.stack([units["x"], units["y"]], 1)), scale * bodies["radius"]
    colours = [TEAM] * len(battle.allies) + [OPPONENT] * len(battle.enemies)
    living = np.flatnonzero(units["health"])
    for index in living:
        if (target := units["target"][index]) != NOBODY and not units["walking"][index]:
            pen.line([*centres[index], *centres[target]], colours[index])
    for index in living:
        draw_disc(image, centres[index], radii[index], colours[index])
        pen.text(centres[index].tolist(), (battle.allies + battle.enemies)[index][0], FLOOR, anchor="mm")
    for index in living:
        (left, top), width = centres[index] - radii[index], 2 * radii[index]
        for row, (name, colour) in enumerate((("health", HEALTH), ("shield", SHIELD)), 1):
            if full := bodies[name][index]:
                y = top - row * _BAR
                pen.line([left, y, left + width, y], _LOST, _BAR)
                if remaining := units[name][index]:
                    pen.line([left, y, left + width * remaining / full, y], colour, _BAR)
    return np.array(image)
