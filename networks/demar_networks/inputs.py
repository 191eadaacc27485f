"""Observations and states as network inputs."""

from typing import NamedTuple

import torch
from torch import Tensor

from demar_core.settings import Settings
from demar_core.task import Features, TaskSpec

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


class AgentInputs:
    """What a built-in network reads of each view: the observation, last actions, and which view it is."""

    def __init__(self, spec: TaskSpec, settings: Settings, device: torch.device) -> None:
        self.encoder = Encoder(spec.observation, settings.env.normalize_observations, device)
        self._views, self._last_action = spec.views, settings.learner.reads_last_action
        heads, hot_size = spec.agents // spec.views, self.encoder.hot_size
        self._action_offsets = hot_size + spec.actions * torch.arange(heads, device=device)
        hot_size += heads * spec.actions * self._last_action
        self._identities = hot_size + torch.arange(spec.views, device=device)[:, None]
        hot_size += spec.views * (spec.views > 1)
        self.width = self.encoder.size + hot_size

    def __call__(self, obs: Tensor, last_actions: Tensor) -> Inputs:
        """A row per view, from `obs` [M, R, V, O] and `last_actions` [M, R, N], which are -1 at the start."""
        dense, observed = self.encoder(obs)
        hot = [] if observed is None else [observed]
        if self._last_action:
            last = last_actions.view(*obs.shape[:3], -1)
            hot.append(torch.where(last < 0, -1, last + self._action_offsets))
        if self._views > 1:
            hot.append(self._identities.expand(*obs.shape[:2], -1, -1))
        return Inputs(dense.flatten(1, 2), torch.cat(hot, 3).flatten(1, 2) if hot else None)
