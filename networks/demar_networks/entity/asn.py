"""The action semantics network (Wang et al., 2020)."""

from dataclasses import replace

import torch
from torch import Tensor

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.entity.units import EntityAgent, on_units, units_in
from demar_networks.inputs import Inputs
from demar_networks.kernels import Kernels, Sequences
from demar_networks.parameters import Layers, Layout, composed


class Asn(EntityAgent):
    """A recurrent branch reads all inputs, and another each target. Their product values aiming at it."""

    def __init__(self, spec: TaskSpec, settings: Settings, kernels: Kernels, device: torch.device) -> None:
        super().__init__(spec, settings, kernels, device)
        self._hidden = hidden = settings.learner.hidden // 2
        self._branches = {"self": self.width} | {name: len(of.features) for name, of in self._targets.items()}
        shapes = {"head": (hidden, self._own_actions)}
        for branch, inputs in self._branches.items():
            shapes |= {f"{branch}_input": (inputs, hidden), f"{branch}_hidden": (hidden, hidden)}
            shapes |= {f"{branch}_gru_{side}": (hidden, 3 * hidden) for side in ("input", "state")}
        self.layout = Layout(shapes)
        self.activations = 8 * hidden * (1 + self._target_count)

    def prepare(self, layers: Layers) -> Layers:
        """No rectifier follows a branch's second layer, so the GRU's input weights can absorb it."""
        return layers | {
            f"{branch}_gru_input": composed(layers[f"{branch}_hidden"], layers[f"{branch}_gru_input"])
            for branch in self._branches
        }

    def __call__(
        self, layers: Layers, inputs: Inputs, sequences: Sequences, memory: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The memory is the agent's own state, then each target's."""
        kernels, (dense, hot) = self._kernels, inputs
        read = {
            "self": kernels.linear(dense[:, None], layers["self_input"], relu=True, hot=hot)[:, :, :, None]
        }
        for name, block in self._targets.items():
            read[name] = on_units(kernels, units_in(block, dense), layers[f"{name}_input"], relu=True)
        counts = [x.shape[3] for x in read.values()]
        before = None if memory is None else memory.unflatten(3, (-1, self._hidden)).split(counts, 3)
        states = [
            kernels.gru(
                x.flatten(2, 3),
                layers[f"{branch}_gru_input"],
                layers[f"{branch}_gru_state"],
                replace(sequences, lanes=sequences.lanes * x.shape[3]),
                None if before is None else before[place].flatten(2, 3),
            ).view(x.shape)
            for place, (branch, x) in enumerate(read.items())
        ]
        own, *targets = states
        values = [
            kernels.linear(own.flatten(2, 3), layers["head"]),
            *((own * each).sum(4) for each in targets),
        ]
        return self._q_values(torch.cat(values, 3), dense), torch.cat(states, 3).flatten(3)
