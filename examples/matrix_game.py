"""A one-step game in which the best joint action lies between two penalties (Son et al., ICML 2019).

    demar train examples/matrix_game.py:MatrixGame --config examples/matrix_game.yaml

A monotonic mixer that is trained on random play settles for 0.
"""

from typing import ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

PAYOFFS = [[8, -12, -12], [-12, 0, 0], [-12, 0, 0]]


class MatrixGame(ParallelEnv):
    metadata: ClassVar = {"name": "matrix_game"}

    def __init__(self, payoffs=PAYOFFS):
        self.payoffs = np.array(payoffs, float)
        self.possible_agents = ["row", "column"]

    def observation_space(self, agent):
        return spaces.Box(0, 1, (1,))

    def action_space(self, agent):
        return spaces.Discrete(self.payoffs.shape[self.possible_agents.index(agent)])

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return self._for_all(np.zeros(1, np.float32)), self._for_all({})

    def step(self, actions):
        self.agents = []
        reward = self.payoffs[actions["row"], actions["column"]]
        return tuple(map(self._for_all, (np.zeros(1, np.float32), reward, True, False, {})))

    def _for_all(self, value):
        return dict.fromkeys(self.possible_agents, value)
