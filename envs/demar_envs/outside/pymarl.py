"""Plays a class with the methods of PyMARL's `MultiAgentEnv`, such as the StarCraft and football adapters."""

import math
import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_core.entities import EntityLayout
from demar_core.errors import TaskError
from demar_core.task import Features, TaskSpec
from demar_envs.outside.arguments import named_parameters
from demar_envs.outside.crashes import user_code
from demar_envs.outside.outcome import summarise_infos
from demar_envs.outside.simulator import Episode, Stage
from demar_envs.outside.values import (
    BadValue,
    finite_number,
    limit_size,
    no_legal_action,
    numeric_array,
    truth,
    write_finite,
)

_METHODS = ("get_env_info", "reset", "step", "get_obs", "get_state", "get_avail_actions")
_SIZES = ("n_agents", "n_actions", "obs_shape", "state_shape", "episode_limit")
_TIME_LIMIT, _WIN = "episode_limit", "battle_won"


class _Actions(np.ndarray):
    """PyMARL's runners pass an array or a tensor, so some classes unwrap a tensor."""

    def to(self, *_: Any) -> "_Actions":
        return self

    cpu = detach = numpy = to


def read_spec(env: Any) -> TaskSpec:
    if absent := [name for name in _METHODS if not hasattr(env, name)]:
        raise TaskError(f"{type(env).__name__} looks like PyMARL's MultiAgentEnv, but has no {absent[0]}().")
    with user_code("The environment's get_env_info()"):
        info = env.get_env_info()
    agents, actions, observation, state, limit = (_size(info, name) for name in _SIZES)
    for name, size in zip(_SIZES, (agents, actions, observation, state), strict=False):
        limit_size(f"The {name} of get_env_info()", size, "Make it smaller.")
    entities = getattr(env, "entities", None)
    return TaskSpec(
        agents,
        actions,
        Features(observation),
        Features(state),
        limit,
        entities=entities if isinstance(entities, EntityLayout) else None,
    )


def _size(info: Any, name: str) -> int:
    value = info.get(name) if isinstance(info, Mapping) else None
    with suppress(BadValue):
        sides = numeric_array(value).ravel().tolist()
        if sides and all(side >= 1 and side % 1 == 0 for side in sides):
            return int(math.prod(sides))
    raise TaskError(f"get_env_info() must give {name} as a whole number above 0, not {value!r}.")


class PymarlSimulator:
    def __init__(self, env: Any) -> None:
        self.env, self._spec = env, read_spec(env)
        self._reset_takes_seed = "seed" in named_parameters(env.reset)
        self._has_seed_method = callable(getattr(env, "seed", None)) and bool(named_parameters(env.seed))

    def start(self, stage: Stage, slot: int, seed: int) -> Episode:
        with user_code("The environment's reset()"):
            if self._reset_takes_seed:
                self.env.reset(seed=seed)
            else:
                if self._has_seed_method:
                    with suppress(NotImplementedError):
                        self.env.seed(seed)
                self.env.reset()
        return _Episode(self.env, self._spec, stage, slot, seed)


class _Episode(Episode):
    def __init__(self, env: Any, spec: TaskSpec, stage: Stage, slot: int, seed: int) -> None:
        super().__init__(stage, slot, seed)
        self._env, self._spec, self._frame = env, spec, stage.frame_for(spec)
        self._info: Mapping[Any, Any] = {}
        self._show()

    def step(self, actions: Sequence[int]) -> None:
        self._steps += 1
        with user_code(f"The environment's step() {self._when}"):
            result = self._env.step(np.array(actions).view(_Actions))
        reward, done, timed_out, self._info = _unpack(result)
        try:
            self._frame.reward[self._slot] = self._team_reward(reward)
        except BadValue as fault:
            self._breach("reward", fault)
        try:
            stopped = truth(done) or truth(timed_out)
            terminated = truth(done) and not truth(self._info.get(_TIME_LIMIT))
        except BadValue as fault:
            self._breach("termination flag", fault)
            terminated = stopped = False
        self.over = stopped or self._steps == self._spec.episode_steps
        if self.over:
            (self._frame.terminated if terminated else self._frame.truncated)[self._slot] = True
        self._show()

    def outcome(self) -> dict[str, float]:
        info = {"success" if key == _WIN else key: value for key, value in self._info.items()}
        info.pop(_TIME_LIMIT, None)
        return summarise_infos(info, agents=())

    def _team_reward(self, reward: Any) -> float:
        rewards = numeric_array(reward)
        return finite_number(rewards.mean() if rewards.shape in ((1,), (self._spec.agents,)) else rewards)

    def _show(self) -> None:
        frame, slot = self._frame, self._slot
        with user_code(f"Observing the environment {self._when}"):
            views, state, masks = self._env.get_obs(), self._env.get_state(), self._env.get_avail_actions()
        for agent, view in self._by_agent("result of get_obs()", views):
            try:
                write_finite(_flat(view, self._spec.observation.size), frame.obs[slot, agent])
            except BadValue as fault:
                self._breach("observation", fault, agent)
        try:
            write_finite(_flat(state, self._spec.state.size), frame.state[slot])
        except BadValue as fault:
            self._breach("state", fault)
        for agent, mask in self._by_agent("result of get_avail_actions()", masks):
            legal = frame.legal[slot, agent]
            try:
                legal[:] = _flat(mask, self._spec.actions) > 0
                if not legal.any():
                    legal[0] = True
                    if not self.over:
                        raise no_legal_action()
            except BadValue as fault:
                self._breach("action mask", fault, agent)

    def _by_agent(self, field: str, values: Any) -> list[tuple[int, Any]]:
        with suppress(TypeError):
            if len(values) == self._spec.agents and not isinstance(values, Mapping):
                return list(enumerate(values))
        remedy = f"Return a list with an entry for each of the {self._spec.agents} agents."
        self._breach(field, BadValue(f"is {reprlib.repr(values)}", remedy))
        return []


def _flat(value: Any, size: int) -> Array:
    array = numeric_array(value)
    return array.ravel() if array.size == size else numeric_array(array, (size,))


def _unpack(result: Any) -> tuple[Any, Any, Any, Mapping[Any, Any]]:
    """The reward, the two flags and the info, from PyMARL's three values or EPyMARL's five."""
    if isinstance(result, tuple | list) and len(result) in (3, 5) and isinstance(result[-1], Mapping):
        return (result[0], result[1], False, result[2]) if len(result) == 3 else tuple(result[1:])
    raise TaskError(f"step() must return (reward, terminated, info dict), not {reprlib.repr(result)}.")
