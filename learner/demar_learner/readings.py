"""What each forward pass of one update reads of its batch: the batch itself, or that with `env.noise`."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array
from demar_core.episode import Episode
from demar_learner.batch import Batch
from demar_learner.scenes import Scene, View, scenes
from demar_networks.agents import AgentNetwork
from demar_networks.inputs import Encoder, Inputs
from demar_networks.noise import EPISODE_KEY, PLACES, Noise, places_of, written_onto

_PASSES = 4  # of the online and the target agent networks, and of the online and the target mixers
_NEXT_PASS = 65_537  # steps from a row's place to its place in a further pass


def noise_columns(noise: Noise | None, episode: Episode) -> dict[str, Array]:
    """What the mirror stores beside an episode, so that updates see the sensor noise that its actor saw."""
    if noise is None or noise.redraws:
        return {}
    key = torch.tensor(int(episode.outcome.get(EPISODE_KEY, 0) % PLACES))
    return {"noise": places_of(key, torch.arange(episode.steps + 1)).numpy()}


def draw_noise_keys(members: int, rng: np.random.Generator) -> Array:
    """[passes, M, 1] for one update with redrawn noise."""
    return rng.integers(PLACES, size=(_PASSES, members, 1))


class Readings:
    """Without noise, every pass reads the same."""

    def __init__(self, batch: Batch, agent: AgentNetwork, state: Encoder) -> None:
        self.online_inputs = self.target_inputs = agent.inputs(batch["obs"], batch.last_actions)
        self.before, self.after = self.clean_scenes = scenes(batch, agent.encoder, state)


class SensorReadings(Readings):
    """Each row has the noise that it had when it was played."""

    def __init__(self, batch: Batch, agent: AgentNetwork, state: Encoder, noise: Noise) -> None:
        super().__init__(batch, agent, state)
        places = batch["noise"]
        self.online_inputs = self.target_inputs = noise.added_to(self.online_inputs, agent.width, places)
        noisy = written_onto(noise.on_state(places), self.before.state)
        self.before, self.after = (_with_noise(scene, noisy, noise, places) for scene in self.clean_scenes)


class RedrawnReadings(Readings):
    """Each pass has a draw of its own, which the copies in an ensemble share."""

    def __init__(self, batch: Batch, agent: AgentNetwork, state: Encoder, noise: Noise, keys: Tensor) -> None:
        super().__init__(batch, agent, state)
        rows = torch.arange(batch.rows.shape[1], device=keys.device)
        for_online, for_target, for_before, for_after = places_of(keys, rows).unbind()
        clean = self.online_inputs
        self.online_inputs = noise.added_to(clean, agent.width, for_online)
        self.target_inputs = noise.added_to(clean, agent.width, for_target)
        state_before = written_onto(noise.on_state(for_before), self.before.state)
        start = self.before.state
        if noise.accumulates:
            # The paper's code adds to the state in place, and its online mixer skips a sequence's last row.
            start = written_onto(noise.on_state(for_before).mul_(batch.is_step[..., None]), start)
        self.before = _with_noise(self.before, state_before, noise, for_before)
        self.after = _redrawn(self.after, start, noise, for_after)


def _redrawn(clean: Scene, start: Inputs, noise: Noise, places: Tensor) -> Scene:
    """A scene whose state is `start` plus a draw."""
    state = written_onto(noise.on_state(places), start)

    def redraw() -> Scene:
        return _redrawn(clean, state if noise.accumulates else start, noise, places_of(places, _NEXT_PASS))

    return replace(_with_noise(clean, state, noise, places), redraw=redraw)


def _with_noise(clean: Scene, state: Inputs, noise: Noise, places: Tensor) -> Scene:
    def noisy(view: View) -> View:
        obs = view.situation.obs + noise.on_observations(view.take(places))
        return replace(view, situation=replace(view.situation, state=view.take(state.dense), obs=obs))

    return Scene(state, lambda: list(map(noisy, clean.views)))
