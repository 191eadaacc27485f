"""An environment that stands for a slow simulator: each step sleeps for 10 ms."""

import time

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

STEPS, SECONDS = 25, 0.01


class Sleepy(ParallelEnv):
    """Three agents are paid for action 1."""

    def __init__(self):
        self.possible_agents = ["a", "b", "c"]

    def observation_space(self, agent):
        return Box(-1, 1, (18,), np.float32)

    def action_space(self, agent):
        return Discrete(5)

    def reset(self, seed=None, options=None):
        self.agents, self._steps, self._rng = self.possible_agents.copy(), 0, np.random.default_rng(seed)
        return self._observations(), {}

    def step(self, actions):
        time.sleep(SECONDS)
        self._steps += 1
        if self._steps == STEPS:
            self.agents = []
        rewards = {agent: float(action == 1) for agent, action in actions.items()}
        truncations = dict.fromkeys(actions, not self.agents)
        return self._observations(), rewards, dict.fromkeys(actions, False), truncations, {}

    def _observations(self):
        return dict(zip(self.possible_agents, self._rng.random((3, 18), np.float32), strict=True))
