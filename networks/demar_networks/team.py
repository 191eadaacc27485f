"""Runs the agent networks step by step, for several episodes and members at once."""

import numpy as np
import torch

from demar_core.arrays import Array
from demar_core.messages import Weights
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.agents import AgentNetwork
from demar_networks.kernels import kernels_for
from demar_networks.noise import Noise, places_of
from demar_networks.stepping import RecordedStepper, Stepper

_CPU = torch.device("cpu")
_LOWEST = np.finfo(np.float32).min


class Teams:
    """The teams in E slots, each playing as one member, with their memories and last actions."""

    def __init__(self, spec: TaskSpec, settings: Settings, noise: Noise | None = None) -> None:
        self._spec, self._noise = spec, noise
        self.network = AgentNetwork(spec, settings, kernels_for(_CPU), _CPU)

    def begin(self, weights: Weights, members: Array, noise_keys: Array | None = None) -> None:
        """Start an episode in each slot. `members` [E] says who plays it, and `noise_keys` [E] what noise."""
        playing, member_of_slot = np.unique(members, return_inverse=True)
        layers = self.network.layout.layers(torch.from_numpy(weights.agents[playing]))
        self.network.encoder.shift = torch.tensor(weights.shift)
        self.network.encoder.scale = torch.tensor(weights.scale)

        # Networks take [member, seat]. Seats that a member does not need repeat slot 0 and are ignored.
        taken = (member_of_slot == np.arange(len(playing))[:, None]).cumsum(1)
        seat_of_slot = taken[member_of_slot, np.arange(len(members))] - 1
        self._seats = (member_of_slot, seat_of_slot)
        self._slots = np.zeros((len(playing), seat_of_slot.max() + 1), np.int64)
        self._slots[self._seats] = np.arange(len(members))
        stepper = Stepper if self.network.own else RecordedStepper
        self._step = stepper(self.network, layers, len(playing), self._slots.shape[1], self._spec.views)
        self._last_actions = np.full((len(members), self._spec.agents), -1)
        if self._noise and noise_keys is not None:
            self._places = places_of(torch.from_numpy(noise_keys[self._slots]), 0)

    def q_values(self, obs: Array) -> Array:
        """Advance on `obs` [E, V, O] and return the ensemble's mean Q-values [E, N, A]."""
        with torch.inference_mode():
            seated = (torch.from_numpy(values.take(self._slots, 0)) for values in (obs, self._last_actions))
            inputs = self.network.inputs(*seated)
            if self._noise:
                inputs = self._noise.added_to(inputs, self.network.width, self._places)
                self._places = places_of(self._places, 1)
            q = self._step(inputs)
        return (q[:, 0] if q.shape[1] == 1 else q.mean(1))[self._seats]

    def choose(self, values: Array, legal: Array) -> Array:
        """Take the legal actions [E, N] with the highest `values` [E, N, A], as `greedy` does for tensors."""
        self._last_actions = np.where(legal, np.fmax(values, _LOWEST), -np.inf).argmax(-1)
        return self._last_actions
