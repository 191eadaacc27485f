"""The actor role: plays rounds of episodes, all members in the same vectorised step."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from demar_core.arrays import Array
from demar_core.episode import Episode
from demar_core.errors import TaskError
from demar_core.messages import OWN_CHOICE, Assignment, Weights
from demar_core.settings import Settings
from demar_core.task import VectorEnv
from demar_networks.noise import EPISODE_KEY, noise_for
from demar_networks.team import Teams

LONGEST_EPISODE = 100_000
"""Without `env.max_steps`, an episode this long is taken for one that will never end."""


def draw_members(selection: Array, slots: int, rng: np.random.Generator) -> Array:
    """A member for each slot, with the chances `selection` [M] and as evenly as those allow."""
    points = (rng.random() + np.arange(slots)) / slots
    return rng.permutation(np.searchsorted(selection.cumsum()[:-1], points, side="right"))


def _with_noise_key(episode: Episode, key: int) -> Episode:
    return replace(episode, outcome=episode.outcome | {EPISODE_KEY: float(key)})


class Actor:
    def __init__(self, env: VectorEnv, settings: Settings) -> None:
        self._env, self._settings = env, settings
        noise = noise_for(env.spec, settings, torch.device("cpu"))
        self._teams = Teams(env.spec, settings, noise)
        self._shares_noise = noise is not None and not noise.redraws

    def collect(self, assignment: Assignment, episodes: int) -> list[Episode]:
        """Play a round of training episodes."""
        rng = np.random.default_rng(assignment.seed)
        members = draw_members(assignment.selection, episodes, rng)
        seeds = rng.integers(2**31, size=episodes)
        played = self._play(assignment.weights, members, seeds, assignment.epsilon, rng, assignment.scripts)
        return [_with_noise_key(episode, seed) if self._shares_noise else episode for episode, seed in played]

    def evaluate(self, weights: Weights, seed: tuple[int, ...], episodes: int) -> Iterator[Episode]:
        """Play each member greedily, all from the same starts."""
        rng, slots = np.random.default_rng(seed), self._settings.actor.envs
        members = np.arange(len(weights.agents)).repeat(episodes)
        seeds = np.tile(rng.integers(2**31, size=episodes), len(weights.agents))
        for at in range(0, len(members), slots):
            played = self._play(weights, members[at : at + slots], seeds[at : at + slots], 0.0, rng)
            yield from (episode for episode, _ in played)

    def _play(
        self,
        weights: Weights,
        members: Array,
        seeds: Array,
        epsilon: float,
        rng: np.random.Generator,
        scripts: Array | None = None,
    ) -> list[tuple[Episode, int]]:
        """An episode and its seed for each of `members`. One that its simulator loses gets another start."""
        episodes: dict[int, tuple[Episode, int]] = {}
        while missing := [slot for slot in range(len(members)) if slot not in episodes]:
            left = None if scripts is None else scripts[missing]
            played = self._attempt(weights, members[missing], seeds, epsilon, rng, left)
            episodes |= {missing[slot]: (episode, int(seeds[slot])) for slot, episode in played.items()}
            seeds = rng.integers(2**31, size=len(members) - len(episodes))
        return [episodes[slot] for slot in range(len(members))]

    def _attempt(
        self,
        weights: Weights,
        members: Array,
        seeds: Array,
        epsilon: float,
        rng: np.random.Generator,
        scripts: Array | None,
    ) -> dict[int, Episode]:
        env, teams, limit = self._env, self._teams, self._settings.env.max_steps
        teams.begin(weights, members, noise_keys=seeds)
        frame = env.reset(seeds)
        situations = [(frame.obs.copy(), frame.state.copy(), frame.legal.copy())]
        moves: list[tuple[Array, Array]] = []
        steps, playing = np.zeros(len(members), np.int64), np.ones(len(members), np.bool_)
        while playing.any() and len(moves) != limit:
            if limit is None and len(moves) == LONGEST_EPISODE:
                raise TaskError(
                    f"An episode has not ended after {LONGEST_EPISODE:,} steps. Set env.max_steps."
                )
            values = teams.q_values(frame.obs)
            if epsilon:  # the best of random values is a uniform choice among the legal actions
                noise = rng.random((*values.shape[:2], values.shape[2] + 1), np.float32)
                values = np.where(noise[..., :1] < epsilon, noise[..., 1:], values)
            if scripts is not None:
                scripted = scripts[:, len(moves), :, None]
                values = np.where(scripted == OWN_CHOICE, values, scripted == np.arange(values.shape[2]))
            actions = teams.choose(values, frame.legal)
            frame = env.step(actions)
            situations.append((frame.obs.copy(), frame.state.copy(), frame.legal.copy()))
            moves.append((actions.astype(np.int16), frame.reward.copy()))
            steps += playing
            playing = ~(frame.terminated | frame.truncated)

        obs, state, legal = (np.stack(column, 1) for column in zip(*situations, strict=True))
        actions, rewards = (np.stack(column, 1) for column in zip(*moves, strict=True))
        return {
            slot: Episode(
                member=int(members[slot]),
                obs=obs[slot, : end + 1],
                state=state[slot, : end + 1],
                legal=legal[slot, : end + 1],
                actions=actions[slot, :end],
                rewards=rewards[slot, :end],
                terminated=bool(frame.terminated[slot]) or self._settings.env.timeout_is_terminal,
                outcome=env.outcome(slot),
            )
            for slot, end in enumerate(steps)
            if not frame.lost[slot]
        }
