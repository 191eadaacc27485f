"""Runs the agent networks step by step, for several episodes and members at once."""

import numpy as np
import torch

from demar_core.arrays import Array
from demar_core.messages import Weights
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.agents import AgentNetwork, greedy
from demar_networks.kernels import Sequences, kernels_for
from demar_networks.noise import Noise, places_of

_CPU = torch.device("cpu")


class Teams:
    """The teams in E slots, each playing as one member, with their memories and last actions."""

    def __init__(self, spec: TaskSpec, settings: Settings, noise: Noise | None = None) -> None:
        self._spec, self._noise = spec, noise
        self.network = AgentNetwork(spec, settings, kernels_for(_CPU), _CPU)

    def begin(self, weights: Weights, members: Array, noise_keys: Array | None = None) -> None:
        """Start an episode in each slot. `members` [E] says who plays it, and `noise_keys` [E] what noise."""
        playing, member_of_slot = np.unique(members, return_inverse=True)
        self._layers = self.network.layout.layers(torch.tensor(weights.agents[playing]))
        self.network.encoder.shift = torch.tensor(weights.shift)
        self.network.encoder.scale = torch.tensor(weights.scale)

        # Networks take [member, seat]. Seats that a member does not need repeat slot 0 and are ignored.
        seat_of_slot = np.array([np.sum(members[:slot] == member) for slot, member in enumerate(members)])
        self._seats = (member_of_slot, seat_of_slot)
        self._slots = np.zeros((len(playing), seat_of_slot.max() + 1), np.int64)
        self._slots[self._seats] = np.arange(len(members))
        starts = torch.arange(self._slots.shape[1]).repeat(len(playing), 1)
        self._one_step = Sequences(starts, torch.ones_like(starts), self._spec.views, longest=1)
        self._memory: torch.Tensor | None = None
        self._last_actions = np.full((len(members), self._spec.agents), -1)
        if self._noise and noise_keys is not None:
            self._places = places_of(torch.from_numpy(noise_keys[self._slots]), 0)

    def q_values(self, obs: Array) -> Array:
        """Advance on `obs` [E, V, O] and return the ensemble's mean Q-values [E, N, A]."""
        with torch.inference_mode():
            seated = (torch.from_numpy(values[self._slots]) for values in (obs, self._last_actions))
            inputs = self.network.inputs(*seated)
            if self._noise:
                inputs = self._noise.added_to(inputs, self.network.width, self._places)
                self._places = places_of(self._places, 1)
            q, self._memory = self.network(self._layers, inputs, self._one_step, self._memory)
            return q.mean(1).numpy()[self._seats]

    def choose(self, values: Array, legal: Array) -> Array:
        """Take the legal actions [E, N] with the highest `values` [E, N, A]."""
        self._last_actions = greedy(torch.from_numpy(values), torch.from_numpy(legal)).numpy()
        return self._last_actions
