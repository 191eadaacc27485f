"""An environment whose episodes can be told apart wherever they turn up."""

import time
from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

STEPS, ACTIONS = 5, 4
_HALF = 1 << 16


class Tagged(ParallelEnv):
    """Both agents see the episode's seed, in two halves, and earn 1 for action 1."""

    metadata: ClassVar = {"name": "tagged"}
    possible_agents = ("a", "b")

    def __init__(self, length=STEPS, pause=0.0):
        self.length, self.pause = length, pause

    def observation_space(self, agent):
        return spaces.Box(0, 1, (2,))

    def action_space(self, agent):
        return spaces.Discrete(ACTIONS)

    def reset(self, seed=None, options=None):
        time.sleep(self.pause)
        self.agents, self.steps = list(self.possible_agents), 0
        self.views = dict.fromkeys(self.agents, np.float32(divmod(seed or 0, _HALF)) / _HALF)
        return self.views, {agent: {} for agent in self.agents}

    def step(self, actions):
        self.steps += 1
        over = self.steps == self.length
        if over:
            self.agents = []
        rewards = {agent: float(action == 1) for agent, action in actions.items()}
        infos = {agent: {} for agent in actions}
        return self.views, rewards, dict.fromkeys(actions, over), dict.fromkeys(actions, False), infos


def tag(obs, actions):
    """An episode's seed and its random actions: 51 bits, since 31 would repeat by chance."""
    high, low = (int(half * _HALF) for half in obs[0, 0, :2])
    return f"{high * _HALF + low}-{''.join(map(str, actions[:STEPS].ravel()))}"
