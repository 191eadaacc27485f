"""Layers as views into one flat tensor, with members and ensembles as leading dimensions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array


class Layer(NamedTuple):
    """One affine layer of each of K networks of each of M members."""

    weight: Tensor
    """[M, K, I, O]"""
    bias: Tensor
    """[M, K, O]"""


Layers = dict[str, Layer]


def composed(first: Layer, second: Layer) -> Layer:
    """The one layer that does what `first` and then `second` do."""
    bias = (first.bias[:, :, None] @ second.weight)[:, :, 0] + second.bias
    return Layer(first.weight @ second.weight, bias)


_CACHE_LINE = 16  # floats; products are a third slower on weights that straddle lines


def padded(sizes: Iterable[int]) -> list[int]:
    """Each size, followed by that of the padding that fills its last cache line."""
    return [piece for size in sizes for piece in (size, -size % _CACHE_LINE)]


class AnyLayout(Protocol):
    """How a network, ours or a user's, lies in a flat vector."""

    @property
    def size(self) -> int: ...

    @property
    def outputs(self) -> int:
        """About how many values its layers give for one row, to plan memory."""

    def initial(self, members: int, copies: int, rng: np.random.Generator) -> Array: ...

    def layers(self, flat: Tensor) -> Layers: ...


@dataclass(frozen=True)
class Layout:
    """One network's flat parameter vector: each weight, then its bias, each padded to whole cache lines."""

    shapes: dict[str, tuple[int, int]]
    """Inputs and outputs by layer name."""
    norms: tuple[str, ...] = ()
    """The layers that are a layer norm's gain and offset, and so start as 1 and 0."""

    @cached_property
    def _pieces(self) -> list[int]:
        return padded(
            size for inputs, outputs in self.shapes.values() for size in (inputs * outputs, outputs)
        )

    @property
    def size(self) -> int:
        return sum(self._pieces)

    @property
    def outputs(self) -> int:
        return sum(outputs for _, outputs in self.shapes.values())

    def initial(self, members: int, copies: int, rng: np.random.Generator) -> Array:
        """[M, K, P] independent draws from PyTorch's default, U(±1/√inputs). Padding is zero."""
        bounds = [bound for inputs, _ in self.shapes.values() for bound in (inputs**-0.5, 0) * 2]
        draws = 2 * rng.random((members, copies, self.size), np.float32) - 1
        flat = draws * np.repeat(np.array(bounds, np.float32), self._pieces)
        layers = self.layers(torch.from_numpy(flat))
        for name in self.norms:
            layers[name].weight.fill_(1)
            layers[name].bias.zero_()
        return flat

    def layers(self, flat: Tensor) -> Layers:
        """Views of `flat` [M, K, P]."""
        pieces = iter(flat.split_with_sizes(self._pieces, -1)[::2])
        return {
            name: Layer(next(pieces).view(*flat.shape[:2], *shape), next(pieces))
            for name, shape in self.shapes.items()
        }


Ensembles = Sequence[tuple[AnyLayout, int]]
"""What one member's row of parameters holds, in order: each kind of network, and how many copies of it."""


def split(rows: Tensor, ensembles: Ensembles) -> list[Tensor]:
    """A view [M, copies, P] of each ensemble in `rows` [M, ·]."""
    parts = rows.split([layout.size * copies for layout, copies in ensembles], 1)
    return [
        part.unflatten(1, (copies, layout.size))
        for part, (layout, copies) in zip(parts, ensembles, strict=True)
    ]
