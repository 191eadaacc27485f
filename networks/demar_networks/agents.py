"""Agent networks: each agent's Q-values from its own observations."""

import torch
from torch import Tensor

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.architecture import Architecture
from demar_networks.entity.asn import Asn
from demar_networks.entity.atm import Atm
from demar_networks.entity.updet import Updet
from demar_networks.flat_agent import FlatAgent
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels, Sequences
from demar_networks.own_agent import OwnAgentNetwork
from demar_networks.parameters import Layers
from demar_networks.per_agent import PerAgent

_FOLDED = "folded/"


class AgentNetwork:
    """The network that `learner.agent` names, ours or a user's. It holds no weights."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        self.own = OwnAgentNetwork(spec, settings, device) if "agent" in settings.learner.parts() else None
        self._network = network = self.own or _built_in(spec, settings, kernels, device)
        self.encoder, self.recurrent, self.inputs = network.encoder, network.recurrent, network.inputs
        self.layout, self.width = network.layout, network.width
        self.lanes, self.activations = network.lanes, network.activations

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Q-values [M, K, R, N, A], and the memory [M, K, R * V, ·] after each row."""
        folded = {name.removeprefix(_FOLDED): layers[name] for name in layers if name.startswith(_FOLDED)}
        return self._network(folded or self._network.prepare(layers), inputs, sequences, memory)

    def fold(self, layers: Layers) -> None:
        """Add to `layers`, or renew in place, what every call would otherwise work out from them."""
        stored = {name: layer for name, layer in layers.items() if not name.startswith(_FOLDED)}
        for name, layer in self._network.prepare(stored).items():
            for kept, new in zip(layers.setdefault(_FOLDED + name, layer), layer, strict=True):
                kept.copy_(new)


def _built_in(spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> Architecture:
    given = spec, settings, kernels, device
    match settings.learner.agent:
        case "asn":
            return Asn(*given)
        case "updet":
            return Updet(*given)
        case "atm":
            return Atm(*given)
    return FlatAgent(*given) if settings.learner.share_agents else PerAgent(*given)


def ensemble_mean(values: Tensor) -> Tensor:
    """[M, ...] from `values` [M, K, ...]. An ensemble of one costs no copy."""
    return values.squeeze(1) if values.shape[1] == 1 else values.mean(1)


def greedy(q: Tensor, legal: Tensor) -> Tensor:
    """The best legal action along the last axis. A legal one wins even if its value is NaN or -inf."""
    return torch.where(legal, q.nan_to_num(nan=torch.finfo(q.dtype).min), -torch.inf).max(-1).indices
