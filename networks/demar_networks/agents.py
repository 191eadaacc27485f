"""Agent networks: each agent's Q-values from its own observations.

Agents share a network and are told their identity. Where they all see the same observation, a
built-in network runs once and has a head per agent.
"""

import torch
from torch import Tensor

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.inputs import Encoder, Inputs
from demar_networks.kernels import Kernels, Sequences
from demar_networks.own_agent import OwnAgentNetwork
from demar_networks.parameters import AnyLayout, Layer, Layers, Layout

_FOLDED_HEAD = "folded_head"


class AgentNetwork:
    """The network that `learner.agent` names, ours or a user's. It holds no weights."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        self.own = OwnAgentNetwork(spec, settings, device) if "agent" in settings.learner.parts() else None
        self._network = network = self.own or _BuiltIn(spec, settings, kernels, device)
        self.encoder, self.recurrent, self.inputs = network.encoder, network.recurrent, network.inputs
        self.layout: AnyLayout = network.layout
        self.width = network.width
        """Of a row of inputs, with its one-hots written out."""

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Q-values [M, K, R, N, A], and the memory [M, K, R * V, ·] after each row."""
        return self._network(layers, inputs, sequences, memory)

    def fold(self, layers: Layers) -> None:
        """Add to `layers`, or renew in place, what every call would otherwise work out from them."""
        if isinstance(self._network, _BuiltIn):
            head = self._network.head(layers)
            for kept, new in zip(layers.setdefault(_FOLDED_HEAD, head), head, strict=True):
                kept.copy_(new)


class _BuiltIn:
    """Input layer, then a GRU or a second layer, then Q-values."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        learner = settings.learner
        self.encoder = Encoder(spec.observation, settings.env.normalize_observations, device)
        self.recurrent = learner.agent == "gru"
        self._spec, self._kernels = spec, kernels
        self._dueling, self._last_action = learner.dueling, learner.last_action

        heads, hot_size = spec.agents // spec.views, self.encoder.hot_size
        self._action_offsets = hot_size + spec.actions * torch.arange(heads, device=device)
        hot_size += heads * spec.actions * learner.last_action
        self._identities = hot_size + torch.arange(spec.views, device=device)[:, None]
        hot_size += spec.views * (spec.views > 1)
        self.width = self.encoder.size + hot_size

        width = learner.hidden
        gates = {"gru_input": (width, 3 * width), "gru_state": (width, 3 * width)}
        self.layout = Layout(
            {
                "input": (self.width, width),
                **(gates if self.recurrent else {"hidden": (width, width)}),
                "head": (width, heads * (spec.actions + learner.dueling)),
            }
        )

    def inputs(self, obs: Tensor, last_actions: Tensor) -> Inputs:
        """A row per view, from `obs` [M, R, V, O] and `last_actions` [M, R, N], which are -1 at the start."""
        dense, observed = self.encoder(obs)
        hot = [] if observed is None else [observed]
        if self._last_action:
            last = last_actions.view(*obs.shape[:3], -1)
            hot.append(torch.where(last < 0, -1, last + self._action_offsets))
        if self._spec.views > 1:
            hot.append(self._identities.expand(*obs.shape[:2], -1, -1))
        return Inputs(dense.flatten(1, 2), torch.cat(hot, 3).flatten(1, 2) if hot else None)

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Q-values [M, K, R, N, A] and the last hidden layer [M, K, R * V, H], which is the GRU's memory."""
        kernels = self._kernels
        hidden = kernels.linear(inputs.dense[:, None], layers["input"], relu=True, hot=inputs.hot)
        if self.recurrent:
            hidden = kernels.gru(hidden, layers["gru_input"], layers["gru_state"], sequences, memory)
        else:
            hidden = kernels.linear(hidden, layers["hidden"], relu=True)
        q = kernels.linear(hidden, layers.get(_FOLDED_HEAD) or self.head(layers))
        return q.view(*q.shape[:2], -1, self._spec.agents, self._spec.actions), hidden

    def head(self, layers: Layers) -> Layer:
        return _dueling(layers["head"], self._spec.actions) if self._dueling else layers["head"]


def _dueling(head: Layer, actions: int) -> Layer:
    """Fold value + advantage - mean advantage into the head, which is cheaper than applying it per row."""

    def fold(columns: Tensor) -> Tensor:
        value, advantages = columns.unflatten(-1, (-1, 1 + actions)).split([1, actions], -1)
        return (advantages + (value - advantages.mean(-1, keepdim=True))).flatten(-2)

    return Layer(fold(head.weight), fold(head.bias))


def ensemble_mean(values: Tensor) -> Tensor:
    """[M, ...] from `values` [M, K, ...]. An ensemble of one costs no copy."""
    return values.squeeze(1) if values.shape[1] == 1 else values.mean(1)


def greedy(q: Tensor, legal: Tensor) -> Tensor:
    """The best legal action along the last axis. A legal one wins even if its value is NaN or -inf."""
    return torch.where(legal, q.nan_to_num(nan=torch.finfo(q.dtype).min), -torch.inf).max(-1).indices
