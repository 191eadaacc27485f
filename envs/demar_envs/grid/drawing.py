"""Pictures of the grid tasks."""

import numpy as np
from PIL import Image

from demar_core.arrays import Array
from demar_envs.grid.layouts import WALL, Layout
from demar_envs.grid.rules import AGENTS
from demar_envs.pictures import FLOOR, SIDE, SOLID, TEAM, Colour, draw_disc

GOAL: Colour = (208, 240, 216)
BOX: Colour = (166, 118, 62)
AGENT_COLOURS: tuple[Colour, ...] = (TEAM, (86, 200, 250))
DOOR_COLOURS: dict[int, Colour] = {1: (230, 140, 0), 2: (200, 60, 140), 4: (112, 72, 200), 7: (200, 180, 0)}
"""By door bits. A switch is a tint of the colour of what it opens, and an open door a fainter one."""

_SMALLEST_CELL = 7  # pixels


def draw_grid(layout: Layout, state: Array) -> Array:
    cell = max(_SMALLEST_CELL, SIDE // len(layout.goal))
    pixels = _cell_colours(layout, state[2 * AGENTS :]).swapaxes(0, 1).repeat(cell, 1).repeat(cell, 0)
    for lines in pixels[::cell], pixels[:, ::cell]:
        lines -= lines // 12
    image = Image.fromarray(pixels)
    places = state[: 2 * AGENTS].reshape(AGENTS, 2)
    # Agents that share a cell are drawn side by side.
    nudges = (-0.2, 0.2) if (places[0] == places[1]).all() else (0, 0)
    for place, nudge, colour in zip(places, nudges, AGENT_COLOURS, strict=True):
        draw_disc(image, (place + 0.5 + nudge) * cell + 0.5, max(cell / 2, _SMALLEST_CELL - 1), colour)
    return np.array(image)


def _cell_colours(layout: Layout, rest: Array) -> Array:
    """[x, y, 3] uint8. `rest` is the state after the agents' places."""
    cells = np.where(layout.goal[..., None], GOAL, FLOOR).astype(np.uint8)
    cells[layout.locks == WALL] = SOLID
    if layout.has_box:
        x, y = rest
        cells[x - 1 : x + 2, y - 1 : y + 2] = BOX
    elif rest.size:
        for bits, colour in DOOR_COLOURS.items():
            cells[layout.switches == bits] = _tint(colour, 0.5)
            cells[layout.locks == bits] = _tint(colour, 0.15) if rest[0] & bits else colour
    return cells


def _tint(colour: Colour, strength: float) -> Array:
    return FLOOR + strength * np.subtract(colour, FLOOR)
