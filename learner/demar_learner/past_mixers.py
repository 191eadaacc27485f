"""The latest copies of the target mixers, which Sub-Avg averages over."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array


class PastMixers:
    """A ring for each member. It starts full of the first copy, and each new one replaces the oldest."""

    def __init__(self, mixers: Tensor, length: int) -> None:
        """`mixers` [M, H, P] is a view of the target mixers."""
        self._mixers = mixers[:, :, None]
        self.copies = self._mixers.repeat(1, 1, length, 1)
        """[M, H, J, P]"""

    def plan(self, is_due: Array, copy_numbers: Array) -> Array:
        """[M, 1, J, 1] the rates for `keep`: 1 for the oldest copy of each member that `is_due` [M]."""
        length = self.copies.shape[2]
        is_oldest = copy_numbers[:, None] % length == np.arange(length)
        return (is_due[:, None] & is_oldest).astype(np.float32)[:, None, :, None]

    def keep(self, rates: Tensor) -> None:
        self.copies.lerp_(self._mixers, rates)

    def restore(self, copies: Array) -> None:
        self.copies.copy_(torch.from_numpy(copies))
