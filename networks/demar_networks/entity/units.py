"""The units in an agent's inputs, and the actions that are aimed at them.

Sizes: n rows of inputs, E enemies, F features of a unit.
"""

import torch
from torch import Tensor

from demar_core.entities import Block
from demar_core.families import checked_layout
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.architecture import BuiltIn
from demar_networks.kernels import Kernels
from demar_networks.parameters import Layer

_HEALER = "medivac"


class EntityAgent(BuiltIn):
    """The base of networks that value an agent's own actions, then each enemy, then any ally it may heal."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        super().__init__(spec, settings, kernels, device)
        blocks = checked_layout(spec, settings).observation
        self._moves, self._own = blocks["moves"], blocks["own"]
        self._others = {name: blocks[name] for name in ("enemies", "allies") if blocks[name].count}
        enemies = blocks["enemies"].count
        self._own_actions = spec.actions - enemies
        self._heals = _HEALER in self._own.features and spec.agents > 1
        self._targets = self._others if self._heals else {"enemies": blocks["enemies"]}
        self._target_count = sum(block.count for block in self._targets.values())

        # [N, E, N - 1] one-hots. Agent i does not list itself, so agent j is its ally j or j - 1.
        agents, aims = torch.arange(spec.agents, device=device), torch.arange(enemies, device=device)
        listed = agents[:-1] + (agents[:-1] >= agents[:, None])
        self._patients = (listed[:, None] == aims[:, None]).float()

    def _self_features(self, dense: Tensor) -> Tensor:
        """[M, n, ·] the agent's moves and its own features, from `dense` [M, n, ·]."""
        return torch.cat([dense[..., block.start : block.stop] for block in (self._moves, self._own)], 2)

    def _q_values(self, values: Tensor, dense: Tensor) -> Tensor:
        """[M, K, R, N, A] from `values` [M, K, R * N, ·] of the own actions and of the targets."""
        spec = self._spec
        values = values.unflatten(2, (-1, spec.agents))
        if not self._heals:
            return values
        own, attacks, allies = values.split([self._own_actions, self._patients.shape[1], spec.agents - 1], 4)
        at = self._own.start + self._own.features.index(_HEALER)
        is_healer = dense[..., at] > (0.5 - self.encoder.shift[at]) * self.encoder.scale[at]
        heals = (allies[..., None, :] * self._patients).sum(5)
        aimed = torch.where(is_healer.unflatten(1, (-1, spec.agents))[:, None, :, :, None], heals, attacks)
        return torch.cat([own, aimed], 4)


def units_in(block: Block, dense: Tensor) -> Tensor:
    """[M, n, count, F] from `dense` [M, n, ·]."""
    return dense[..., block.start : block.stop].unflatten(2, (block.count, -1))


def on_units(kernels: Kernels, units: Tensor, layer: Layer, relu: bool = False) -> Tensor:
    """[M, K, n, count, O] from `units` [M, n, count, F]."""
    return kernels.linear(units.flatten(1, 2)[:, None], layer, relu).unflatten(2, (-1, units.shape[2]))
