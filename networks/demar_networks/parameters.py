"""Layers as views into one flat tensor, with members and ensembles as leading dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from demar_core.arrays import Array


class Layer(NamedTuple):
    """One affine layer of each of K networks of each of M members."""

    weight: Tensor
    """[M, K, I, O]"""
    bias: Tensor
    """[M, K, O]"""


Layers = dict[str, Layer]


@dataclass(frozen=True)
class Layout:
    """The order of one network's layers in its flat parameter vector: each weight, then its bias."""

    shapes: dict[str, tuple[int, int]]
    """Inputs and outputs by layer name."""

    @property
    def size(self) -> int:
        return sum((inputs + 1) * outputs for inputs, outputs in self.shapes.values())

    def initial(self, members: int, copies: int, rng: np.random.Generator) -> Array:
        """[M, K, P] independent draws from PyTorch's default, U(±1/√inputs)."""
        inputs, outputs = np.array(list(self.shapes.values()), np.int64).reshape(-1, 2).T
        bounds = np.repeat(1 / np.sqrt(inputs), (inputs + 1) * outputs).astype(np.float32)
        return (2 * rng.random((members, copies, self.size), np.float32) - 1) * bounds

    def layers(self, flat: Tensor) -> Layers:
        """Views of `flat` [M, K, P]."""
        sizes = [size for inputs, outputs in self.shapes.values() for size in (inputs * outputs, outputs)]
        pieces = iter(flat.split_with_sizes(sizes, -1))
        return {
            name: Layer(next(pieces).view(*flat.shape[:2], *shape), next(pieces))
            for name, shape in self.shapes.items()
        }


Ensembles = Sequence[tuple[Layout, int]]
"""What one member's row of parameters holds, in order: each kind of network, and how many copies of it."""


def split(rows: Tensor, ensembles: Ensembles) -> list[Tensor]:
    """A view [M, copies, P] of each ensemble in `rows` [M, ·]."""
    parts = rows.split([layout.size * copies for layout, copies in ensembles], 1)
    return [
        part.unflatten(1, (copies, layout.size))
        for part, (layout, copies) in zip(parts, ensembles, strict=True)
    ]
