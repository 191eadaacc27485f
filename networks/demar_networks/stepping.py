"""An agent network that advances by one step at each call, and keeps its memory in between."""

import torch
from torch import Tensor

from demar_core.arrays import Array
from demar_networks.agents import AgentNetwork
from demar_networks.inputs import Inputs
from demar_networks.kernels import Sequences
from demar_networks.kernels.recording import Call, kernels_noted
from demar_networks.parameters import Layers


class Stepper:
    """Runs any network. It holds one step's memory for `seats` episodes of each of the `members`."""

    def __init__(self, network: AgentNetwork, layers: Layers, members: int, seats: int, views: int) -> None:
        self._network, self._layers = network, layers
        starts = torch.arange(seats).repeat(members, 1)
        self._one_step = Sequences(starts, torch.ones_like(starts), views, longest=1)
        self._memory: Tensor | None = None

    def __call__(self, inputs: Inputs) -> Array:
        """Q-values [M, K, seats, N, A], which the next call may overwrite."""
        q, self._memory = self._network(self._layers, inputs, self._one_step, self._memory)
        return q.numpy()


class RecordedStepper(Stepper):
    """Repeats a built-in network's kernels on fixed arrays. At an actor's sizes, Python costs the most."""

    _calls: list[Call] | None = None

    def __call__(self, inputs: Inputs) -> Array:
        if self._memory is None:
            return super().__call__(inputs)
        if self._calls is None:
            self._calls = self._record(inputs, self._memory)
            return self._q
        for fixed, given in zip(self._inputs, inputs, strict=True):
            if fixed is not None and given is not None:
                fixed.copy_(given)
        self._before[:] = self._after
        for call in self._calls:
            call()
        return self._q

    def _record(self, inputs: Inputs, memory: Tensor) -> list[Call]:
        self._inputs = Inputs(inputs.dense.clone(), None if inputs.hot is None else inputs.hot.clone())
        with kernels_noted() as calls:
            q, after = self._network(self._layers, self._inputs, self._one_step, memory)
        self._q, self._before, self._after = q.numpy(), memory.numpy(), after.numpy()
        return calls
