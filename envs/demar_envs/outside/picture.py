"""Asks an environment for a picture of itself."""

from contextlib import suppress
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_core.errors import SimulatorCrash, TaskError
from demar_envs.outside.crashes import user_code
from demar_envs.outside.values import BadValue, numeric_array

RENDER_MODE = "rgb_array"

_REMEDY = (
    f'Its factory should take render_mode="{RENDER_MODE}", and render() should then return a uint8 array of '
    "shape (height, width, 3)."
)


class MissedPicture(TaskError):
    """The environment's render() raised an exception. Its episode can go on."""


def take_picture(env: Any) -> Array:
    """[height, width, 3] uint8. An alpha channel is dropped."""
    picture = None
    try:
        with user_code("The environment's render()"), suppress(NotImplementedError):
            picture = env.render() if hasattr(env, "render") else None
    except SimulatorCrash as crash:
        raise MissedPicture(str(crash)) from crash
    try:
        return _pixels(picture)
    except BadValue as fault:
        raise TaskError(
            f"The environment cannot be rendered: the picture from its render() {fault}. {_REMEDY}"
        ) from None


def _pixels(picture: Any) -> Array:
    pixels = numeric_array(picture)
    if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
        raise BadValue(f"has shape {pixels.shape}", _REMEDY)
    if pixels.dtype.kind not in "iu" or pixels.min() < 0 or pixels.max() > 255:
        raise BadValue(f"holds {pixels.dtype} values from {pixels.min()} to {pixels.max()}", _REMEDY)
    return pixels[..., :3].astype(np.uint8)
