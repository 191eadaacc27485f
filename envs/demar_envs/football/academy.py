"""An academy task with the methods of PyMARL's `MultiAgentEnv`, and the rewards and endings of CDS."""

from collections.abc import Sequence

import numpy as np

from demar_core.arrays import Array
from demar_envs.football import features
from demar_envs.football.engine import ACTIONS, Engine
from demar_envs.football.picture import draw_pitch
from demar_envs.football.scenarios import Scenario

GOAL_REWARD, FAILURE_REWARD = 100.0, -1.0
TIME_LIMIT = 150


class Academy:
    def __init__(self, scenario: Scenario, engine: Engine) -> None:
        self._scenario, self._engine = scenario, engine
        self._seeds = np.random.default_rng()
        self._steps = 0
        self._scene: features.Scene

    def get_env_info(self) -> dict[str, int]:
        agents = len(self._scenario.agents)
        size = features.feature_count(agents, len(self._scenario.seen))
        return {
            "n_agents": agents,
            "n_actions": len(ACTIONS),
            "obs_shape": size,
            "state_shape": size,
            "episode_limit": TIME_LIMIT,
        }

    def reset(self, seed: int | None = None) -> None:
        if seed is not None:
            self._seeds = np.random.default_rng(seed)
        self._engine.kick_off(int(self._seeds.integers(2**31)))
        self._scene, self._steps = self._engine.scene(), 0

    def step(self, actions: Sequence[int]) -> tuple[float, bool, dict[str, bool]]:
        engine = self._engine
        engine.play(actions)
        self._scene = scene = engine.scene()
        self._steps += 1
        retreated = scene.ball[0] < 0 or scene.agents[:, 0].min() < 0
        decided = engine.scored or engine.stopped or engine.turnover or retreated
        if not decided and self._steps < TIME_LIMIT:
            return 0.0, False, {}
        reward = GOAL_REWARD if engine.scored else FAILURE_REWARD
        return reward, True, {"success": engine.scored, "episode_limit": not decided}

    def get_obs(self) -> Array:
        return features.observations(self._scene)

    def get_state(self) -> Array:
        return features.state(self._scene)

    def get_avail_actions(self) -> Array:
        return np.ones((len(self._scenario.agents), len(ACTIONS)), dtype=bool)

    def render(self) -> Array:
        ours, theirs = self._engine.teams()
        helpers = ours[: len(self._scenario.helpers)]
        return draw_pitch(self._scene.agents, helpers, theirs, self._scene.ball)

    def close(self) -> None:
        self._engine.close()
