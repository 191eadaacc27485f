"""The networks `gru` and `mlp`, which read an observation as one flat vector.

Agents share the network and are told their identity. Where they all see the same observation, it runs
once and has a head per agent.
"""

import torch
from torch import Tensor

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.architecture import BuiltIn
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels, Sequences
from demar_networks.parameters import Layer, Layers, Layout


class FlatAgent(BuiltIn):
    """Input layer, then a GRU or a second layer, then Q-values."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        super().__init__(spec, settings, kernels, device)
        learner, width = settings.learner, settings.learner.hidden
        self.recurrent, self._dueling = learner.agent == "gru", learner.dueling
        gates = {"gru_input": (width, 3 * width), "gru_state": (width, 3 * width)}
        self.layout = Layout(
            {
                "input": (self.width, width),
                **(gates if self.recurrent else {"hidden": (width, width)}),
                "head": (width, spec.agents // spec.views * (spec.actions + learner.dueling)),
            }
        )
        self.activations = self.layout.outputs

    def prepare(self, layers: Layers) -> Layers:
        return layers | {"head": _dueling(layers["head"], self._spec.actions)} if self._dueling else layers

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The memory is the last hidden layer."""
        kernels = self._kernels
        hidden = kernels.linear(inputs.dense[:, None], layers["input"], relu=True, hot=inputs.hot)
        if self.recurrent:
            hidden = kernels.gru(hidden, layers["gru_input"], layers["gru_state"], sequences, memory)
        else:
            hidden = kernels.linear(hidden, layers["hidden"], relu=True)
        q = kernels.linear(hidden, layers["head"])
        return q.view(*q.shape[:2], -1, self._spec.agents, self._spec.actions), hidden


def _dueling(head: Layer, actions: int) -> Layer:
    """Fold value + advantage - mean advantage into the head, which is cheaper than applying it per row."""

    def fold(columns: Tensor) -> Tensor:
        value, advantages = columns.unflatten(-1, (-1, 1 + actions)).split([1, actions], -1)
        return (advantages + (value - advantages.mean(-1, keepdim=True))).flatten(-2)

    return Layer(fold(head.weight), fold(head.bias))
