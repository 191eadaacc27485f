"""PettingZoo environments that can be watched, and some that cannot."""

import numpy as np

from toy_envs import Steady


class Lamp(Steady):
    """A picture of 2 x 4 pixels, whose red tells the step. Its right half is blue."""

    def __init__(self, length=5, render_mode=None):
        super().__init__(length)
        self.render_mode = render_mode

    def render(self):
        if self.render_mode != "rgb_array":
            return None
        picture = np.zeros((2, 4, 3), np.uint8)
        picture[..., 0], picture[:, 2:, 2] = 40 * self.steps % 256, 255
        return picture


class Flickering(Lamp):
    def __init__(self, dark_steps, render_mode=None):
        super().__init__(render_mode=render_mode)
        self.dark_steps = dark_steps

    def render(self):
        if self.steps in self.dark_steps:
            raise OSError("no display")
        return super().render()


def always_drawn():
    return Lamp(render_mode="rgb_array")


def forwarding(**args):
    return Steady(**args)
