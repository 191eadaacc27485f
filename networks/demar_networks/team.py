"""Runs the agent networks step by step, for several episodes and members at once."""

import numpy as np
import torch

from demar_core.arrays import Array
from demar_core.messages import Weights
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.agents import AgentNetwork
from demar_networks.kernels import kernels_for
from demar_networks.noise import Noise
from demar_networks.stepping import RecordedStepper, Stepper

_CPU = torch.device("cpu")
_MOST_STEPPERS = 64
_LOWEST = np.finfo(np.float32).min


class Teams:
    """The teams in E slots, each playing as one member, with their memories and last actions."""

    def __init__(self, spec: TaskSpec, settings: Settings, noise: Noise | None = None) -> None:
        self._spec, self._noise = spec, noise
        self.network = AgentNetwork(spec, settings, kernels_for(_CPU), _CPU)
        # Weights change in place, so that a stepper serves every round with its numbers of members and seats.
        self._weights = torch.empty(0)
        self._steppers: dict[tuple[int, ...], Stepper] = {}

    def begin(self, weights: Weights, members: Array, noise_keys: Array | None = None) -> None:
        """Start an episode in each slot. `members` [E] says who plays it, and `noise_keys` [E] what noise."""
        playing, member_of_slot = np.unique(members, return_inverse=True)
        if self._weights.shape != weights.agents.shape:
            self._weights, self._steppers = torch.empty(weights.agents.shape), {}
        self._weights.numpy()[: len(playing)] = weights.agents[playing]
        self.network.encoder.shift.numpy()[:] = weights.shift
        self.network.encoder.scale.numpy()[:] = weights.scale

        # Networks take [member, seat]. Seats that a member does not need repeat slot 0 and are ignored.
        taken = (member_of_slot == np.arange(len(playing))[:, None]).cumsum(1)
        seat_of_slot = taken[member_of_slot, np.arange(len(members))] - 1
        self._seats = (member_of_slot, seat_of_slot)
        self._slots = np.zeros((len(playing), seat_of_slot.max() + 1), np.int64)
        self._slots[self._seats] = np.arange(len(members))
        self._step = self._stepper(*self._slots.shape)
        self._step.begin(None if noise_keys is None else noise_keys[self._slots])
        self._last_actions = np.full((len(members), self._spec.agents), -1)

    def _stepper(self, members: int, seats: int) -> Stepper:
        given = self.network, self._weights[:members], seats, self._spec.views, self._noise
        if self.network.own:
            return Stepper(*given)
        if (members, seats) not in self._steppers:
            if len(self._steppers) == _MOST_STEPPERS:
                self._steppers.clear()
            self._steppers[members, seats] = RecordedStepper(*given)
        return self._steppers[members, seats]

    def q_values(self, obs: Array) -> Array:
        """Advance on `obs` [E, V, O] and return the ensemble's mean Q-values [E, N, A]."""
        return self._step(obs.take(self._slots, 0), self._last_actions.take(self._slots, 0))[self._seats]

    def choose(self, values: Array, legal: Array) -> Array:
        """Take the legal actions [E, N] with the highest `values` [E, N, A], as `greedy` does for tensors."""
        self._last_actions = np.where(legal, np.fmax(values, _LOWEST), -np.inf).argmax(-1)
        return self._last_actions
