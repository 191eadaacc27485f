"""A small regression network, which learns from episodes as they are collected."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_learner.optimizer import Optimizer
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels
from demar_networks.parameters import Layout

_WIDTH, _ROWS, _LEARNING_RATE, _MAX_NORM = 64, 256, 1e-3, 10.0


def draw_steps(steps: int, rng: np.random.Generator) -> Array:
    """Which of an episode's steps to learn from. Always as many, so that one recording serves."""
    return rng.integers(steps, size=_ROWS)


class Predictor:
    """Two hidden layers, and their optimiser."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernels: Kernels,
        device: torch.device,
        rng: np.random.Generator,
    ) -> None:
        layout = Layout({"input": (inputs, _WIDTH), "hidden": (_WIDTH, _WIDTH), "head": (_WIDTH, outputs)})
        weights = torch.tensor(layout.initial(1, 1, rng)[0], device=device)
        self._optimizer = Optimizer(weights, "adam", _LEARNING_RATE, _MAX_NORM)
        (self._layers,) = self._optimizer.trainable([(layout, 1)])
        self._linear = kernels.linear

    def __call__(self, inputs: Inputs) -> Tensor:
        """[..., outputs] from `inputs` [..., ·]."""
        linear, layers, (dense, hot) = self._linear, self._layers, inputs
        hot = None if hot is None else hot.reshape(1, -1, hot.shape[-1])
        hidden = linear(dense.reshape(1, 1, -1, dense.shape[-1]), layers["input"], relu=True, hot=hot)
        hidden = linear(hidden, layers["hidden"], relu=True)
        return linear(hidden, layers["head"]).view(*dense.shape[:-1], -1)

    def error(self, inputs: Inputs, wanted: Tensor) -> Tensor:
        """[...] the squared distance of its prediction from `wanted` [..., outputs]."""
        return (self(inputs) - wanted).square().sum(-1)

    def count_step(self) -> Array:
        """The host's half of `learn`: its rates."""
        return self._optimizer.count_step(np.ones(1, np.bool_))

    def learn(self, inputs: Inputs, wanted: Tensor, rates: Tensor) -> None:
        self._optimizer.step(self._optimizer.differentiate(self.error(inputs, wanted).mean()), rates)

    def state(self) -> State:
        return self._optimizer.state()

    def restore(self, state: State) -> None:
        self._optimizer.restore(state)
