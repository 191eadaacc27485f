"""Mixers without weights."""

import torch
from torch import Tensor

from demar_learner.mixers import chosen, gains
from demar_learner.scenes import Scene
from demar_networks.parameters import Layers, Layout


class VdnMixer:
    """The plain sum (Sunehag et al., 2018)."""

    layout = Layout({})

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        total = chosen(q, actions).sum(2)[:, None]
        return total, torch.zeros_like(total)

    def deviations(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> Tensor:
        return self(layers, q, actions, scene)[0][:, :, None, None] + gains(q, actions)


class NoMixer:
    """Independent Q-learning: each agent's value estimates the team's, so N takes the place of H."""

    layout = Layout({})

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        values = chosen(q, actions).mT
        return values, torch.zeros_like(values)

    def deviations(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> Tensor:
        raise NotImplementedError("Joint actions have no value here, and the settings refuse to ask for one.")
