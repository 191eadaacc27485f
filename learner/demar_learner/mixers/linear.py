"""Mixers of the form Q_tot = w . q + b, where w >= 0 and b are generated from the state."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor

from demar_core.settings import LearnerSettings
from demar_core.task import TaskSpec
from demar_learner.mixers import chosen, gains
from demar_learner.scenes import Scene
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels
from demar_networks.parameters import Layer, Layers, Layout


class _WeightedSum(ABC):
    @abstractmethod
    def _generate(self, layers: Layers, state: Inputs) -> tuple[Tensor, Tensor]:
        """w [M, H, R, N] and b [M, H, R]."""

    def __call__(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> tuple[Tensor, Tensor]:
        w, b = self._generate(layers, scene.state)
        return _total(w, b, q, actions), w.sum(3) + b.abs()

    def deviations(self, layers: Layers, q: Tensor, actions: Tensor, scene: Scene) -> Tensor:
        w, b = self._generate(layers, scene.state)
        return _total(w, b, q, actions)[:, :, None, None] + w.mT[:, :, :, None] * gains(q, actions)


def _total(w: Tensor, b: Tensor, q: Tensor, actions: Tensor) -> Tensor:
    return (w * chosen(q, actions)[:, None]).sum(3) + b


class LinearMixer(_WeightedSum):
    """The DEMAR paper's linear form, with hypernetworks like those of QMIX's last layer."""

    def __init__(self, agents: int, state_inputs: int, settings: LearnerSettings, kernels: Kernels) -> None:
        width, hyper = settings.mixer_width, settings.hypernet_width
        self._linear, self._hidden_sizes = kernels.linear, [hyper, width]
        self.layout = Layout({"hidden": (state_inputs, hyper + width), "w": (hyper, agents), "b": (width, 1)})

    def _generate(self, layers: Layers, state: Inputs) -> tuple[Tensor, Tensor]:
        hidden = self._linear(state.dense[:, None], layers["hidden"], relu=True, hot=state.hot)
        for_w, for_b = hidden.split_with_sizes(self._hidden_sizes, 3)
        return self._linear(for_w, layers["w"]).abs(), self._linear(for_b, layers["b"])[..., 0]


class QattenMixer(_WeightedSum):
    """w_i = sum over heads j of |u_j| softmax_i(query_j . key_ji / sqrt(E)) (Yang et al., 2020).

    An agent's keys come from its own unit's part of the state. Where a task has no units, each agent has
    keys of its own, which come from the whole state.
    """

    def __init__(
        self, spec: TaskSpec, state_inputs: int, settings: LearnerSettings, kernels: Kernels
    ) -> None:
        width, hyper, heads = settings.mixer_width, settings.hypernet_width, settings.attention_heads
        self._linear, self._hidden_sizes = kernels.linear, [*[hyper] * heads, hyper, width]
        self._key_shape = spec.agents, heads, width
        allies = spec.entities.state.get("allies") if spec.entities else None
        self._units = units = allies if allies and allies.count == spec.agents else None
        keys = (len(units.features), heads * width) if units else (state_inputs, spec.agents * heads * width)
        self.layout = Layout(
            {
                "hidden": (state_inputs, sum(self._hidden_sizes)),  # of each query, u and b, as one product
                **{f"query_{head}": (hyper, width) for head in range(heads)},
                "keys": keys,
                "u": (hyper, heads),
                "b": (width, 1),
            }
        )

    def _generate(self, layers: Layers, state: Inputs) -> tuple[Tensor, Tensor]:
        linear = self._linear
        hidden = linear(state.dense[:, None], layers["hidden"], relu=True, hot=state.hot)
        *for_queries, for_u, for_b = hidden.split_with_sizes(self._hidden_sizes, 3)
        queries = torch.stack([linear(x, layers[f"query_{head}"]) for head, x in enumerate(for_queries)], 3)
        keys = self._keys(layers["keys"], state).view(*hidden.shape[:3], *self._key_shape)
        attention = ((keys * queries[:, :, :, None]).sum(5) * queries.shape[4] ** -0.5).softmax(3)
        w = (attention * linear(for_u, layers["u"]).abs()[:, :, :, None]).sum(4)
        return w, linear(for_b, layers["b"])[..., 0]

    def _keys(self, layer: Layer, state: Inputs) -> Tensor:
        if (units := self._units) is None:
            return self._linear(state.dense[:, None], layer, hot=state.hot)
        features = state.dense[..., units.start : units.stop]
        return self._linear(features.reshape(len(features), 1, -1, len(units.features)), layer)
