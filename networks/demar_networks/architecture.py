"""What every kind of agent network provides."""

from typing import Protocol

import torch
from torch import Tensor

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.inputs import AgentInputs, Encoder, Inputs
from demar_networks.kernels import Kernels, Sequences
from demar_networks.parameters import AnyLayout, Layers


class Architecture(Protocol):
    encoder: Encoder
    recurrent: bool
    lanes: int
    """Rows of inputs for each step of a team."""
    width: int
    """Of such a row, with its one-hots written out."""
    activations: int
    """About how many values one network keeps of such a row for its gradient, to plan memory."""

    @property
    def layout(self) -> AnyLayout: ...

    def inputs(self, obs: Tensor, last_actions: Tensor) -> Inputs:
        """From `obs` [M, R, V, O] and `last_actions` [M, R, N], which are -1 at the start."""

    def prepare(self, layers: Layers) -> Layers:
        """The layers that a call takes, from the stored ones. This work does not grow with the rows."""

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Q-values [M, K, R, N, A], and the memory [M, K, R * V, ·] after each row.

        `memory` may be given for sequences of one step. Zeros are that of an episode's start.
        """


class BuiltIn:
    """The base of our networks that take a row per view."""

    recurrent = True

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        self._spec, self._kernels, self._inputs = spec, kernels, AgentInputs(spec, settings, device)
        self.encoder, self.width, self.lanes = self._inputs.encoder, self._inputs.width, spec.views

    def inputs(self, obs: Tensor, last_actions: Tensor) -> Inputs:
        return self._inputs(obs, last_actions)
