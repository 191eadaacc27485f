"""An agent network that advances by one step at each call, and keeps its memory in between."""

import torch
from torch import Tensor

from demar_core.arrays import Array
from demar_networks.agents import AgentNetwork, ensemble_mean
from demar_networks.kernels import Sequences
from demar_networks.kernels.recording import Recording
from demar_networks.noise import Noise, places_of

_MOST_BYTES = 4 << 20  # of a recording; a larger step is nearly all arithmetic


class Stepper:
    """Runs any network, for so many `seats` of each member in `weights` [M, K, P]."""

    def __init__(
        self, network: AgentNetwork, weights: Tensor, seats: int, views: int, noise: Noise | None
    ) -> None:
        self._network, self._layers, self._noise = network, network.layout.layers(weights), noise
        starts = torch.arange(seats).repeat(len(weights), 1)
        self._one_step = Sequences(starts, torch.ones_like(starts), views, longest=1)
        self._places = torch.zeros_like(starts)
        self._memory: Tensor | None = None

    def begin(self, noise_keys: Array | None) -> None:
        """Start episodes, with `noise_keys` [M, seats]. The weights may have changed."""
        self._network.fold(self._layers)
        self._forget()
        if self._noise and noise_keys is not None:
            self._places.copy_(places_of(torch.from_numpy(noise_keys), 0))

    def __call__(self, obs: Array, last_actions: Array) -> Array:
        """The ensemble's mean Q-values [M, seats, N, A], which the next call may overwrite."""
        q, self._memory = self._advance(obs, last_actions)
        return q

    def _forget(self) -> None:
        self._memory = None

    @torch.no_grad()
    def _advance(self, obs: Array, last_actions: Array) -> tuple[Array, Tensor]:
        inputs = self._network.inputs(torch.from_numpy(obs), torch.from_numpy(last_actions))
        if self._noise:
            inputs = self._noise.added_to(inputs, self._network.width, self._places)
            self._places.copy_(places_of(self._places, 1))
        q, memory = self._network(self._layers, inputs, self._one_step, self._memory)
        return ensemble_mean(q).numpy(), memory


class RecordedStepper(Stepper):
    """Repeats a built-in network's second step for all later ones. At an actor's sizes, Python costs most."""

    _recording: Recording | None = None

    def __call__(self, obs: Array, last_actions: Array) -> Array:
        if self._memory is None:
            return super().__call__(obs, last_actions)
        if self._recording is None:
            self._obs, self._last_actions = obs.copy(), last_actions.copy()
            self._recording = Recording(self._advance_in_place, _MOST_BYTES)
        else:
            self._obs[:], self._last_actions[:] = obs, last_actions
            (self._recording if self._recording.nbytes <= _MOST_BYTES else self._advance_in_place)()
        return self._q

    def _forget(self) -> None:
        if self._memory is not None:
            self._memory.zero_()

    def _advance_in_place(self) -> None:
        assert self._memory is not None
        self._q, memory = self._advance(self._obs, self._last_actions)
        if self._network.recurrent:
            self._memory.copy_(memory)
