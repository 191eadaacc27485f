"""Any built-in task as a PettingZoo `ParallelEnv`, on the same kernels that training uses."""

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space
from pettingzoo import ParallelEnv

from demar_core.arrays import Array
from demar_core.errors import TaskError, unknown_name
from demar_core.task import Features, Frame
from demar_envs.builtin import MASKED_TASKS, open_builtin
from demar_envs.outside.picture import RENDER_MODE
from demar_envs.particles.env import ParticleEnv
from demar_envs.pictures import DrawnEnv
from demar_envs.zoo.gym import agent_names
from demar_envs.zoo.layout import MASK_KEY

_SEED_LIMIT = 2**31
_Infos = dict[str, dict[str, Any]]


def make_env(task: str, *, render_mode: str | None = None, **args: Any) -> ParallelEnv:
    """Open a built-in task, such as `make_env("grid/pass", size=10)`."""
    if render_mode not in (None, RENDER_MODE):
        raise TaskError(unknown_name("render_mode", str(render_mode), [RENDER_MODE]))
    return ParallelView(task, open_builtin(task, args), render_mode)


class ParallelView(ParallelEnv):  # type: ignore[misc]
    """One slot of a built-in task. Every array that it returns is the caller's own."""

    def __init__(self, task: str, env: DrawnEnv, render_mode: str | None = None) -> None:
        self.metadata = {"name": task, "render_modes": [RENDER_MODE]}
        self.render_mode = render_mode
        self.possible_agents = agent_names(env.spec.agents)
        self.agents: list[str] = []
        self.observation_spaces = {agent: space_for(env.spec.observation) for agent in self.possible_agents}
        self.action_spaces = {agent: Discrete(env.spec.actions) for agent in self.possible_agents}
        self.state_space = space_for(env.spec.state)
        self._env, self._masked = env, task in MASKED_TASKS
        self._frame: Frame | None = None
        self._seeds = np.random.default_rng()

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Array], _Infos]:
        """A seed fixes this episode and all that follow it without one."""
        if seed is not None:
            self._seeds = np.random.default_rng(seed)
        self._frame = self._env.reset(self._seeds.integers(_SEED_LIMIT, size=1))
        self.agents = self.possible_agents.copy()
        return self._observations(self._frame), self._infos(self._frame, {})

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[dict[str, Array], dict[str, float], dict[str, bool], dict[str, bool], _Infos]:
        if self._frame is None or not self.agents:
            raise TaskError("No episode is in progress: call reset() before step().")
        frame = self._frame = self._env.step(self._joint_action(actions, self._frame.legal[0]))
        terminated, truncated = bool(frame.terminated[0]), bool(frame.truncated[0])
        agents, outcome = self.agents, {}
        if terminated or truncated:
            self.agents, outcome = [], self._env.outcome(0)
        return (
            self._observations(frame),
            self._rewards(frame),
            dict.fromkeys(agents, terminated),
            dict.fromkeys(agents, truncated),
            self._infos(frame, outcome),
        )

    def state(self) -> Array:
        if self._frame is None:
            raise TaskError("There is no state yet: call reset() before state().")
        return self._frame.state[0].astype(self.state_space.dtype)

    def render(self) -> Array:
        if self._frame is None:
            raise TaskError("There is no picture yet: call reset() before render().")
        return self._env.picture(0)

    def close(self) -> None:
        self._env.close()

    def _joint_action(self, actions: Mapping[str, Any], legal: Array) -> Array:
        """[1, N], checked here because the kernels trust their input."""
        if not isinstance(actions, Mapping):
            raise TaskError(f"step() takes a dict of actions by agent, not {type(actions).__name__}.")
        for agent in actions:
            if agent not in self.agents:
                raise TaskError(unknown_name("agent", str(agent), self.agents))
        return np.array(
            [[_action(actions, agent, mask) for agent, mask in zip(self.agents, legal, strict=True)]],
            np.int64,
        )

    def _infos(self, frame: Frame, outcome: dict[str, float]) -> _Infos:
        return {
            agent: outcome | ({MASK_KEY: mask.astype(np.int8)} if self._masked else {})
            for agent, mask in zip(self.possible_agents, frame.legal[0], strict=True)
        }

    def _observations(self, frame: Frame) -> dict[str, Array]:
        shared = self._env.spec.shared_view
        return {
            agent: frame.obs[0, 0 if shared else index].astype(space.dtype)
            for index, (agent, space) in enumerate(self.observation_spaces.items())
        }

    def _rewards(self, frame: Frame) -> dict[str, float]:
        if isinstance(self._env, ParticleEnv):
            return dict(zip(self.possible_agents, self._env.agent_rewards[0].tolist(), strict=True))
        return dict.fromkeys(self.possible_agents, float(frame.reward[0]))


def _action(actions: Mapping[str, Any], agent: str, legal: Array) -> int:
    if agent not in actions:
        raise TaskError(f"No action was given for {agent}.")
    try:
        action = operator.index(actions[agent])
    except TypeError:
        action = None
    if action is None or not 0 <= action < len(legal):
        raise TaskError(
            f"{agent}'s action is {actions[agent]!r}; it should be an integer from 0 to {len(legal) - 1}."
        )
    if not legal[action]:
        raise TaskError(
            f"{agent}'s action is {action}, but infos['{agent}']['{MASK_KEY}'] now allows only "
            f"{np.flatnonzero(legal).tolist()}."
        )
    return action


def space_for(features: Features) -> Space[Any]:
    if features.levels is None:
        return Box(-np.inf, np.inf, (features.size,), np.float32)
    return MultiDiscrete(np.array(features.levels))
