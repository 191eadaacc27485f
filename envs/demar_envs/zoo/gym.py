"""Presents a multi-agent Gymnasium environment, whose values are tuples, as a PettingZoo parallel one."""

import reprlib
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium import spaces

from demar_core.errors import TaskError
from demar_envs.outside.instances import unwrapped
from demar_envs.zoo.layout import MASK_KEY

_LIMIT_NAMES = ("max_episode_steps", "_max_episode_steps", "max_steps")
_STEP_RESULT = "(observations, rewards, terminated, truncated, info)"


def agent_names(agents: int) -> list[str]:
    return [f"agent_{index}" for index in range(agents)]


def by_agent(names: list[str], field: str, values: Any) -> dict[str, Any]:
    with suppress(TypeError, ValueError):
        if not isinstance(values, Mapping):
            return dict(zip(names, values, strict=True))
    raise TaskError(
        f"The {field} need an entry for each of the {len(names)} agents, not {reprlib.repr(values)}."
    )


def mask_infos(names: list[str], masks: Any) -> dict[str, Any]:
    return {name: {MASK_KEY: mask} for name, mask in by_agent(names, "action masks", masks).items()}


class GymAsParallel:
    def __init__(self, env: Any) -> None:
        self.unwrapped, self._env = unwrapped(env), env
        actions, observations = _parts(env.action_space), _parts(getattr(env, "observation_space", None))
        if not actions or len(actions) != len(observations):
            raise TaskError(
                "A Gymnasium environment needs a Tuple of action spaces and a Tuple of observation spaces, "
                f"with an entry for each agent. Its action space is {env.action_space}."
            )
        self.possible_agents = agent_names(len(actions))
        self.action_space = dict(zip(self.possible_agents, actions, strict=True)).get
        self.observation_space = dict(zip(self.possible_agents, observations, strict=True)).get
        self.state_space = getattr(self.unwrapped, "state_space", None)
        self.max_cycles = _time_limit(env)
        self.breaches: dict[str, str] | None = None
        """If set, a wrong number of entries is noted here, and play goes on with stand-ins."""
        self._joint = np.array if isinstance(env.action_space, spaces.MultiDiscrete) else tuple

    def reset(self, seed: int) -> tuple[dict[str, Any], dict[str, Any]]:
        result = self._env.reset(seed=seed)
        if not (isinstance(result, tuple | list) and len(result) == 2 and isinstance(result[1], Mapping)):
            raise TaskError(f"reset() must return (observations, info), not {reprlib.repr(result)}.")
        self.agents, self._steps = self.possible_agents, 0
        return self._observations(result[0]), self._infos(result[1])

    def step(self, actions: Mapping[str, int]) -> tuple[dict[str, Any], ...]:
        result = self._env.step(self._joint(list(actions.values())))
        if not (isinstance(result, tuple | list) and len(result) == 5 and isinstance(result[4], Mapping)):
            raise TaskError(f"step() must return {_STEP_RESULT}, not {reprlib.repr(result)}.")
        self._steps += 1
        rewards, terminated, truncated = (
            self._shared_or_own(field, value)
            for field, value in zip(("rewards", "terminations", "truncations"), result[1:4], strict=True)
        )
        if self._steps == self.max_cycles and not result[4].get("success"):
            # Some report their time limit as termination.
            truncated = {name: truncated[name] or ended for name, ended in terminated.items()}
            terminated = {}
        return (
            self._observations(result[0]),
            rewards,
            terminated,
            truncated,
            self._infos(result[4]),
        )

    def state(self) -> Any:
        return self.unwrapped.state()

    def render(self) -> Any:
        return self._env.render()

    def _infos(self, info: Mapping[str, Any]) -> dict[str, Any]:
        masks = info.get(MASK_KEY)
        own = None if masks is None else self._by_agent("action masks", masks)
        return dict(info) | (mask_infos(self.agents, own.values()) if own else {})

    def _observations(self, values: Any) -> dict[str, Any]:
        own = self._by_agent("observations", values)
        return own or {name: _stand_in(self.observation_space(name)) for name in self.agents}

    def _shared_or_own(self, field: str, value: Any) -> dict[str, Any]:
        if not np.iterable(value):
            return dict.fromkeys(self.agents, value)
        # So that miscounted flags still end the episode.
        return self._by_agent(field, value) or dict.fromkeys(self.agents, any(map(np.any, value)))

    def _by_agent(self, field: str, values: Any) -> dict[str, Any] | None:
        try:
            return by_agent(self.agents, field, values)
        except TaskError as error:
            if self.breaches is None:
                raise
            self.breaches.setdefault(f"{field}: count", str(error))
            return None


def _stand_in(space: Any) -> Any:
    """A value of the space, the same each time."""
    space = deepcopy(space)
    space.seed(0)
    return space.sample()


def _parts(space: Any) -> list[Any]:
    if isinstance(space, spaces.MultiDiscrete) and space.nvec.ndim == 1:
        return [space[index] for index in range(len(space))]
    return list(space) if isinstance(space, spaces.Tuple | list | tuple) else []


def _time_limit(env: Any) -> int | None:
    spec = getattr(env, "spec", None)
    given = getattr(spec, "kwargs", {})
    limits = [getattr(spec, "max_episode_steps", None), getattr(env, "_max_episode_steps", None)]
    limits += [given.get(name, getattr(unwrapped(env), name, None)) for name in _LIMIT_NAMES]
    return min(
        (int(limit) for limit in limits if isinstance(limit, Integral) and int(limit) > 0), default=None
    )
