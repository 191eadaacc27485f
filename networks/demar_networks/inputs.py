"""Observations and states as network inputs."""

from typing import NamedTuple

import torch
from torch import Tensor

from demar_core.task import Features

_NORMALIZED_LIMIT = 10.0


class Inputs(NamedTuple):
    """A first layer's input: real numbers, and the positions of one-hot entries after them."""

    dense: Tensor
    """[M, R, D]"""
    hot: Tensor | None
    """[M, R, J] int64; negative where no entry is hot."""


class Encoder:
    """Each integer becomes a one-hot and a number in [-2, 2]. Real numbers pass, standardised if asked."""

    def __init__(self, features: Features, normalize: bool, device: torch.device) -> None:
        self.size = features.size
        self.hot_size = sum(features.levels or ())
        self.normalizes = normalize and features.levels is None
        self.shift = torch.zeros(features.size, device=device)
        self.scale = torch.ones(features.size, device=device)
        if features.levels is not None:
            levels = torch.tensor(features.levels, device=device)
            self._hot_offsets = levels.cumsum(0) - levels
            self.shift, self.scale = (levels - 1) / 2, 4 / (levels - 1).clamp(min=1)

    def __call__(self, values: Tensor) -> Inputs:
        """Encode `values` [..., size]."""
        if self.hot_size:
            return Inputs((values - self.shift) * self.scale, values + self._hot_offsets)
        if self.normalizes:
            values = ((values - self.shift) * self.scale).clamp_(-_NORMALIZED_LIMIT, _NORMALIZED_LIMIT)
        return Inputs(values, None)
