"""The noise of `env.noise` (Yang et al., 2025), which is added to the networks' encoded inputs.

A draw is a stretch of one table of random numbers, which follows from the run's seed. One integer, its place,
thus names the noise on a whole situation: it is the same for every role and on every device, replay need not
hold it, and a CUDA graph takes it like any other input.
"""

import numpy as np
import torch
from torch import Tensor

from demar_core.seeding import Stream
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_networks.building import sizes_of
from demar_networks.inputs import Inputs

PLACES = 1 << 20
_STRIDE = 648_055  # odd, and near PLACES over the golden ratio, so that steps spread evenly over all places

EPISODE_KEY = "demar/noise_key"
"""Under sensor noise, the entry of a training episode's outcome that tells the learner what the actor saw."""


def places_of(keys: Tensor, steps: Tensor | int) -> Tensor:
    """The places of the given `steps` of sequences, each of which has one of the `keys`."""
    return (keys + steps * _STRIDE) % PLACES


class Noise:
    """From a place on, the table holds a lane for each agent and then one for the state."""

    def __init__(self, spec: TaskSpec, settings: Settings, device: torch.device) -> None:
        env, sizes = settings.env, sizes_of(spec, settings)
        self.redraws, self.accumulates = env.noise_form != "sensor", env.noise_form == "accumulated"
        self._observed = sizes.observation
        lane = max(sizes.state, sizes.inputs + spec.agents * spec.actions)
        shares_lane = spec.shared_view and not self.redraws
        self._agent_lanes = torch.arange(spec.agents, device=device) * (0 if shares_lane else lane)
        self._state_lane, self._state_size = spec.agents * lane, sizes.state

        rng, size = np.random.default_rng((settings.seed, Stream.NOISE)), PLACES + (spec.agents + 1) * lane
        unit = rng.random(size, np.float32) if env.noise == "uniform" else 1 + rng.standard_normal(size)
        self._table = torch.tensor((env.noise_scale * unit).astype(np.float32), device=device)

    def on_state(self, places: Tensor) -> Tensor:
        """[M, R, S] for `places` [M, R]."""
        return self._read(places + self._state_lane, self._state_size)

    def on_observations(self, places: Tensor) -> Tensor:
        """[..., N, O] for `places` [...]."""
        return self._read(places[..., None] + self._agent_lanes, self._observed)

    def added_to(self, inputs: Inputs, width: int, places: Tensor) -> Inputs:
        """Noisy `inputs` of an agent network, all `width` of them written out, for `places` [M, R].

        A row starts with the observation. Sensor noise spares the last action and identity that follow.
        """
        lanes = self._agent_lanes[: inputs.dense.shape[1] // places.shape[1]]
        draws = self._read((places[..., None] + lanes).flatten(1), width)
        if not self.redraws:
            draws[..., self._observed :].zero_()
        return written_onto(draws, inputs)

    def _read(self, starts: Tensor, width: int) -> Tensor:
        stretches = self._table.unfold(0, width, 1)
        return stretches.index_select(0, starts.flatten()).view(*starts.shape, width)


def noise_for(spec: TaskSpec, settings: Settings, device: torch.device) -> Noise | None:
    return None if settings.env.noise == "none" else Noise(spec, settings, device)


def written_onto(draws: Tensor, inputs: Inputs) -> Inputs:
    """Add `inputs`, one-hots included, to `draws` [M, R, ·] in place."""
    dense, hot = inputs
    draws[..., : dense.shape[2]].add_(dense)
    if hot is not None:
        draws[..., dense.shape[2] :].scatter_add_(2, hot.clamp(min=0), (hot >= 0).float())
    return Inputs(draws, None)
