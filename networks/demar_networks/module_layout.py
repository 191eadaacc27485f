"""A user's `nn.Module` as one flat vector, like any built-in network."""

from collections.abc import Callable
from math import prod

import numpy as np
import torch
from torch import Tensor, nn

from demar_core.arrays import Array
from demar_networks.parameters import Layer, Layers, padded

_ONLY_LAYER = "module"


def tensors_of(module: nn.Module) -> dict[str, Tensor]:
    return dict(module.named_parameters()) | dict(module.named_buffers())


class ModuleLayout:
    """Each parameter and each finite float32 buffer, padded to whole cache lines.

    Other buffers, such as indices and masks, are those of `example` in every copy.
    """

    def __init__(self, example: nn.Module, build: Callable[[int], nn.Module], device: torch.device) -> None:
        """`build` makes a copy from a seed."""
        tensors = tensors_of(example)
        self.shapes = {
            name: tuple(tensor.shape)
            for name, tensor in tensors.items()
            if tensor.dtype == torch.float32 and tensor.isfinite().all()
        }
        self._shared = {
            name: tensor.to(device) for name, tensor in tensors.items() if name not in self.shapes
        }
        self._trained = {name for name, tensor in example.named_parameters() if tensor.requires_grad}
        self._pieces, self._build = padded(map(prod, self.shapes.values())), build
        self.size = sum(self._pieces)
        self.outputs = sum(shape[0] for shape in self.shapes.values() if len(shape) > 1)

    def initial(self, members: int, copies: int, rng: np.random.Generator) -> Array:
        """[M, K, P] independent draws from the module's own initialiser."""
        flat = torch.zeros(members, copies, self.size)
        for row in flat.flatten(0, 1) if self.size else ():
            drawn = tensors_of(self._build(int(rng.integers(2**63))))
            for name, view in self._views(row).items():
                view.copy_(drawn[name].detach())
        return flat.numpy()

    def layers(self, flat: Tensor) -> Layers:
        """`flat` [M, K, P] as one layer without a bias. It is cut up only when a copy runs."""
        return {_ONLY_LAYER: Layer(flat, flat[..., :0])}

    def copies(self, layers: Layers) -> list[tuple[Tensor, ...]]:
        """Each member's vectors [P]."""
        return [member.unbind() for member in layers[_ONLY_LAYER].weight.unbind()]

    def tensors(self, copy: Tensor) -> dict[str, Tensor]:
        """The module's tensors by name, as views of `copy` [P]. Only trainable ones pass a gradient."""
        views = self._views(copy).items()
        return self._shared | {name: view if name in self._trained else view.detach() for name, view in views}

    def _views(self, copy: Tensor) -> dict[str, Tensor]:
        pieces = copy.split_with_sizes(self._pieces)[::2] if self._pieces else ()
        return {
            name: piece.view(shape) for piece, (name, shape) in zip(pieces, self.shapes.items(), strict=True)
        }
