"""The innermost operations. They are all that differs between devices.

Sizes: M members, K networks per member, R packed rows, N agents, B sequences, V lanes per sequence.
"""

from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

import torch
from torch import Tensor

from demar_networks.parameters import Layer

_AMPERE = (8, 0)


@dataclass(frozen=True)
class Sequences:
    """Where sequences lie among packed rows: lane v of step t is row `(start + t) * lanes + v`."""

    starts: Tensor
    """[M, B] int64"""
    lengths: Tensor
    """[M, B] int64, longest first; 0 for a sequence that is absent."""
    lanes: int
    longest: int
    """At least the longest length. The host knows it without asking the device."""


class Kernels(Protocol):
    def linear(self, x: Tensor, layer: Layer, relu: bool = False, hot: Tensor | None = None) -> Tensor:
        """[M, K, R, O] from `x` [M, K, R, I], or from an `x` [M, 1, R, I] that all K networks share.

        `hot` [M, R, J] lists further inputs that are 1, counted from I; negative entries are skipped.
        """

    def gru(
        self, x: Tensor, inputs: Layer, recurrent: Layer, sequences: Sequences, initial: Tensor | None = None
    ) -> Tensor:
        """The hidden state after each row of `x` [M, K, R, H], by `torch.nn.GRUCell`'s equations.

        `initial` [M, K, B * V, H] defaults to zeros and takes no gradient. Rows of no sequence are zero.
        """

    def mix(self, q: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> tuple[Tensor, Tensor]:
        """ELU(q |w1| + b1) |w2| + b2, and the L1 norm of those four, each [M, K, R].

        `q` is [M, R, N]; the others are [M, K, R, ·] with widths N * E, E, E and 1.
        """


def kernels_for(device: torch.device, fused: bool = False) -> Kernels:
    """numba on a CPU. On a GPU, ordinary PyTorch, or Triton if `fused` and it has TF32 tensor cores."""
    name = "cpu"
    if device.type == "cuda":
        name = "gpu" if fused and torch.cuda.get_device_capability(device) >= _AMPERE else "portable"
    return cast(Kernels, import_module(f"{__name__}.{name}"))
