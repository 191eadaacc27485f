"""A `gru` or `mlp` for each agent. To the kernels, every agent of every member is a member of its own."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.flat_agent import FlatAgent
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels, Sequences
from demar_networks.parameters import Layer, Layers, Layout

_ONLY_LAYER = "agents"


@dataclass(frozen=True)
class PerAgentLayout:
    """The agents' networks, one after another."""

    single: Layout
    agents: int

    @property
    def size(self) -> int:
        return self.agents * self.single.size

    @property
    def outputs(self) -> int:
        return self.single.outputs

    def initial(self, members: int, copies: int, rng: np.random.Generator) -> Array:
        return self.single.initial(members, copies * self.agents, rng).reshape(members, copies, -1)

    def layers(self, flat: Tensor) -> Layers:
        """`flat` [M, K, P] as one layer without a bias. No view of it has agents beside members."""
        return {_ONLY_LAYER: Layer(flat, flat[..., :0])}

    def by_agent(self, layers: Layers) -> Layers:
        """Layers [M * N, K, ...]."""
        flat = layers[_ONLY_LAYER].weight
        return self.single.layers(flat.unflatten(2, (self.agents, -1)).transpose(1, 2).flatten(0, 1))


class PerAgent:
    """An agent's network reads its observation and its own last action, and needs no identity."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        self._single = single = FlatAgent(replace(spec, agents=1), settings, kernels, device)
        self.encoder, self.recurrent, self.width = single.encoder, single.recurrent, single.width
        self.layout = PerAgentLayout(single.layout, spec.agents)
        self.lanes, self.activations = spec.agents, single.activations + single.encoder.size
        self._views = spec.views

    def inputs(self, obs: Tensor, last_actions: Tensor) -> Inputs:
        obs = obs.expand(-1, -1, self.lanes, -1).flatten(1, 2)
        return self._single.inputs(obs[:, :, None], last_actions.flatten(1)[:, :, None])

    def prepare(self, layers: Layers) -> Layers:
        return self._single.prepare(self.layout.by_agent(layers))

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The memory of a shared view holds that of all its agents."""
        agents, views, (dense, hot) = self.lanes, self._views, inputs

        def apart(rows: Tensor) -> Tensor:
            """[M * N, ..., R, ·] from [M, ..., R * N, ·]."""
            return rows.unflatten(-2, (-1, agents)).movedim(-2, 1).flatten(0, 1)

        def together(rows: Tensor) -> Tensor:
            """[M, K, R, N, ·] from [M * N, K, R, ·]."""
            return rows.unflatten(0, (-1, agents)).movedim(1, 3).contiguous()

        def repeated(values: Tensor) -> Tensor:
            return values[:, None].expand(-1, agents, -1).flatten(0, 1).contiguous()

        inputs = Inputs(apart(dense), None if hot is None else apart(hot))
        starts, lengths = repeated(sequences.starts), repeated(sequences.lengths)
        sequences = Sequences(starts, lengths, sequences.lanes // views, sequences.longest)
        if memory is not None:
            memory = apart(memory.unflatten(3, (agents // views, -1)).flatten(2, 3))
        q, memory = self._single(layers, inputs, sequences, memory)
        return together(q[:, :, :, 0]), together(memory).unflatten(3, (views, -1)).flatten(4).flatten(2, 3)
