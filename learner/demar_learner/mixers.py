"""Mixers: the team's value from its agents' values. They hold no weights."""

from typing import Protocol

import torch
from torch import Tensor

from demar_core.settings import LearnerSettings
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels
from demar_networks.parameters import Layers, Layout


class Mixer(Protocol):
    layout: Layout

    def __call__(self, layers: Layers, q: Tensor, state: Inputs) -> tuple[Tensor, Tensor]:
        """From `q` [M, R, N]: Q_tot and the L1 norm of the generated weights, each [M, H, R]."""


class VdnMixer:
    """The plain sum (Sunehag et al., 2018)."""

    layout = Layout({})

    def __call__(self, layers: Layers, q: Tensor, state: Inputs) -> tuple[Tensor, Tensor]:
        total = q.sum(2)[:, None]
        return total, torch.zeros_like(total)


class QmixMixer:
    """A monotonic two-layer network whose weights are generated from the state (Rashid et al., 2018)."""

    def __init__(self, agents: int, state_inputs: int, settings: LearnerSettings, kernels: Kernels) -> None:
        width, hyper = settings.mixer_width, settings.hypernet_width
        self._kernels, self._hidden_sizes = kernels, [hyper, hyper, width]
        self.layout = Layout(
            {
                "hidden": (state_inputs, sum(self._hidden_sizes)),  # of w1, w2 and b2, as one product
                "w1": (hyper, agents * width),
                "b1": (state_inputs, width),
                "w2": (hyper, width),
                "b2": (width, 1),
            }
        )

    def __call__(self, layers: Layers, q: Tensor, state: Inputs) -> tuple[Tensor, Tensor]:
        linear, dense = self._kernels.linear, state.dense[:, None]
        hidden = linear(dense, layers["hidden"], relu=True, hot=state.hot)
        for_w1, for_w2, for_b2 = hidden.split_with_sizes(self._hidden_sizes, 3)
        return self._kernels.mix(
            q,
            w1=linear(for_w1, layers["w1"]),
            b1=linear(dense, layers["b1"], hot=state.hot),
            w2=linear(for_w2, layers["w2"]),
            b2=linear(for_b2, layers["b2"]),
        )
