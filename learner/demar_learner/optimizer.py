"""Adam and RMSprop over one flat row of parameters per member.

`torch.optim` would clip and step members one by one, and could not leave one out.
"""

from itertools import chain

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_networks.parameters import Ensembles, Layer, Layers, split

_ADAM = (0.9, 0.999, 1e-8)  # decay of the mean, decay of the square, epsilon
_RMSPROP = (0.0, 0.99, 1e-5)  # PyMARL's values


class Optimizer:
    def __init__(self, weights: Tensor, kind: str, learning_rate: float, max_norm: float) -> None:
        self.weights = weights
        self.gradient = torch.zeros_like(weights)
        self.steps = np.zeros(len(weights), np.int64)
        self._mean, self._square = torch.zeros_like(weights), torch.zeros_like(weights)
        self._is_adam, self._learning_rate, self._max_norm = kind == "adam", learning_rate, max_norm
        self._leaves: list[Tensor] = []
        self._slopes: list[Tensor] = []

    def trainable(self, ensembles: Ensembles) -> list[Layers]:
        """Each ensemble's layers: views of the weights that `differentiate` takes gradients for."""
        trainable = []
        parts = zip(ensembles, split(self.weights, ensembles), split(self.gradient, ensembles), strict=True)
        for (layout, _), weights, gradient in parts:
            layers = {
                name: Layer(*(tensor.detach().requires_grad_() for tensor in layer))
                for name, layer in layout.layers(weights).items()
            }
            self._leaves += chain(*layers.values())
            self._slopes += chain(*layout.layers(gradient).values())
            trainable.append(layers)
        return trainable

    def differentiate(self, loss: Tensor) -> Tensor:
        """Fill `gradient` from a scalar loss. Returns each member's gradient norm, [M]."""
        slopes = torch.autograd.grad(loss, self._leaves, materialize_grads=True)  # a user's may be unused
        torch._foreach_copy_(self._slopes, slopes)
        return self.gradient.norm(dim=1)

    def count_step(self, active: Array) -> Array:
        """Count a step of the `active` [M] members, and give its rates [5, M, 1] for `step`."""
        mean_decay, square_decay, epsilon = _ADAM if self._is_adam else _RMSPROP
        self.steps += active
        taken = np.maximum(self.steps, 1)
        root_correction = np.sqrt(1 - self._is_adam * square_decay**taken)
        per_member = [
            np.full(len(active), self._max_norm),
            active * (1 - mean_decay),
            active * (1 - square_decay),
            epsilon * root_correction,
            active * self._learning_rate * root_correction / (1 - mean_decay**taken),
        ]
        return np.array(per_member, np.float32)[:, :, None]

    def step(self, norms: Tensor, rates: Tensor) -> None:
        """Step along the gradients, whose `norms` [M] are given. Uses them up."""
        max_norm, mean_rate, square_rate, floor, step_size = rates.unbind()
        clip = (max_norm / (norms[:, None] + 1e-6)).clamp_(max=1)
        gradient = self.gradient.mul_(clip)
        self._mean.lerp_(gradient, mean_rate)
        self._square.lerp_(gradient.square_(), square_rate)
        direction = torch.div(self._mean, torch.sqrt(self._square, out=gradient).add_(floor), out=gradient)
        self.weights.addcmul_(direction, step_size, value=-1)

    def state(self) -> State:
        return {name: tensor.cpu().numpy() for name, tensor in self._tensors().items()} | {
            "steps": self.steps
        }

    def restore(self, state: State) -> None:
        self.steps[:] = state["steps"]
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.from_numpy(state[name]))

    def _tensors(self) -> dict[str, Tensor]:
        return {"weights": self.weights, "mean": self._mean, "square": self._square}
