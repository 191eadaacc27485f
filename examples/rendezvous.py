"""A short environment of your own, with masks, a state and a success flag.

demar check examples/rendezvous.py:Rendezvous
demar train examples/rendezvous.py:Rendezvous steps=2e4
"""

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

MOVES = np.array([0, -1, 1])


class Rendezvous(ParallelEnv):
    """Two robots on a line must stand on the beacon at once. Each sees only where the beacon is from it."""

    def __init__(self, cells=9, max_cycles=10):
        self.cells, self.max_cycles = cells, max_cycles
        self.possible_agents = ["left", "right"]

    def observation_space(self, agent):
        return Box(-1, 1, (2,))

    def action_space(self, agent):
        return Discrete(len(MOVES))

    def reset(self, seed=None, options=None):
        self.beacon, *places = np.random.default_rng(seed).choice(self.cells, 3, replace=False)
        self.places, self.steps, self.agents = np.array(places), 0, list(self.possible_agents)
        return self._observe(success=False)

    def step(self, actions):
        acted = self.agents
        self.places += MOVES[[actions[agent] for agent in acted]]
        self.steps += 1
        met, is_late = bool((self.places == self.beacon).all()), self.steps == self.max_cycles
        observations, infos = self._observe(met)
        if met or is_late:
            self.agents = []
        rewards, terminated, truncated = (dict.fromkeys(acted, value) for value in (float(met), met, is_late))
        return observations, rewards, terminated, truncated, infos

    def state(self):
        return np.float32([*self.places, self.beacon]) / self.cells

    def _observe(self, success):
        observations, infos = {}, {}
        for agent, place in zip(self.agents, self.places, strict=True):
            observations[agent] = np.float32(
                [np.sign(self.beacon - place), (self.beacon - place) / self.cells]
            )
            stays_on_line = (place + MOVES >= 0) & (place + MOVES < self.cells)
            infos[agent] = {"action_mask": stays_on_line.astype(np.int8), "success": success}
        return observations, infos
