"""Plays episodes of one instance of a PettingZoo parallel environment."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from demar_core.errors import TaskError
from demar_envs.outside.crashes import user_code
from demar_envs.outside.outcome import summarise_infos
from demar_envs.outside.simulator import Episode, Stage
from demar_envs.outside.values import BadValue, finite_number, missing, no_legal_action, truth
from demar_envs.zoo.gym import GymAsParallel
from demar_envs.zoo.layout import Layout, read_agents, read_layout
from demar_envs.zoo.views import blank_views, find_mask, write_mask, write_observation

_RESET_RESULT = ("observations", "infos")
_STEP_RESULT = ("observations", "rewards", "terminations", "truncations", "infos")

_ByAgent = Mapping[Hashable, Any]


class ZooSimulator:
    def __init__(self, env: Any) -> None:
        self.env, self._agents = env, read_agents(env, "The factory returned")
        self._layout: Layout | None = None

    def start(self, stage: Stage, slot: int, seed: int) -> Episode:
        start = reset(self.env, seed)
        self._layout = self._layout or read_layout(self.env, self._agents)
        return _Episode(self.env, self._layout, start, stage, slot, seed)


class GymSimulator(ZooSimulator):
    def __init__(self, env: Any) -> None:
        super().__init__(GymAsParallel(env))

    def start(self, stage: Stage, slot: int, seed: int) -> Episode:
        self.env.breaches = stage.breaches
        return super().start(stage, slot, seed)


class _Episode(Episode):
    """An agent is in play while `env.agents` lists it and no flag has ended it."""

    def __init__(
        self, env: Any, layout: Layout, start: Sequence[_ByAgent], stage: Stage, slot: int, seed: int
    ) -> None:
        super().__init__(stage, slot, seed)
        self._env, self._layout, self._frame = env, layout, stage.frame_for(layout.spec)
        observations, self._infos = start
        self._listed = self._playing = self._listed_agents()
        if not self._playing:
            raise TaskError("`agents` is empty after reset(). It must list the agents that act first.")
        self._show(self._playing, observations)

    def step(self, actions: Sequence[int]) -> None:
        agents, acted = self._layout.agents, self._playing
        # An environment that still lists an agent it has flagged as done expects an action for it.
        chosen = {name: actions[agents[name].row] + agents[name].first_action for name in self._listed}
        self._steps += 1
        with user_code(f"The environment's step() {self._when}"):
            result = self._env.step(chosen)
        observations, rewards, terminations, truncations, self._infos = _unpack(result, "step", _STEP_RESULT)
        self._frame.reward[self._slot] = sum(self._reward(name, rewards) for name in acted) / len(acted)

        done = set(self._listed).difference(acted)
        self._listed = self._listed_agents()
        terminated = self._flagged("termination flag", terminations)
        done |= terminated | self._flagged("truncation flag", truncations)
        self._playing = shown = [name for name in self._listed if name not in done]
        self.over = not self._playing
        if self.over:
            shown = [name for name in acted if name not in terminated]  # the learner bootstraps from these
            (self._frame.truncated if shown else self._frame.terminated)[self._slot] = True
        self._show(shown, observations)

    def outcome(self) -> dict[str, float]:
        return summarise_infos(self._infos, self._layout.agents)

    def _listed_agents(self) -> list[Hashable]:
        with user_code("Reading the environment's `agents`"):
            names = list(self._env.agents)
        for name in names:
            if name not in self._layout.agents:
                raise TaskError(f"Agent {name!r} is in `agents` {self._when}, but not in `possible_agents`.")
        return names

    def _flagged(self, field: str, flags: _ByAgent) -> set[Hashable]:
        names = set()
        for name, flag in flags.items():
            try:
                if truth(flag):
                    names.add(name)
            except BadValue as fault:
                self._breach(field, fault, name)
        return names

    def _reward(self, name: Hashable, rewards: _ByAgent) -> float:
        try:
            return finite_number(rewards.get(name))
        except BadValue as fault:
            self._breach("reward", fault, name)
            return 0.0

    def _show(self, names: list[Hashable], observations: _ByAgent) -> None:
        """Write the named agents' observations and masks, blank those of the others, and write the state."""
        blank_views(self._frame.obs[self._slot], self._frame.legal[self._slot])
        for name in names:
            observation = observations.get(name)
            self._show_observation(name, observation)
            self._show_mask(name, observation)
        self._show_state()

    def _show_observation(self, name: Hashable, observation: Any) -> None:
        try:
            if observation is None:
                raise missing("An agent that is truncated needs a final one.") if self.over else missing()
            write_observation(self._layout.agents[name], observation, self._frame.obs[self._slot])
        except BadValue as fault:
            self._breach("observation", fault, name)

    def _show_mask(self, name: Hashable, observation: Any) -> None:
        agent, legal = self._layout.agents[name], self._frame.legal[self._slot]
        try:
            if not write_mask(agent, find_mask(observation, self._infos.get(name)), legal):
                legal[agent.row, 0] = True
                if not self.over:
                    raise no_legal_action()
        except BadValue as fault:
            self._breach("action mask", fault, name)

    def _show_state(self) -> None:
        out = self._frame.state[self._slot]
        if self._layout.state is None:
            obs = self._frame.obs[self._slot]
            parts = [obs[agent.row, : agent.observation.size] for agent in self._layout.agents.values()]
            joined = np.concatenate(parts)
            out[: joined.size] = joined
            return
        with user_code(f"The environment's state() {self._when}"):
            state = self._env.state()
        try:
            self._layout.state.write(state, out)
        except BadValue as fault:
            self._breach("state", fault)


def reset(env: Any, seed: int) -> Sequence[_ByAgent]:
    """The observations and infos at the start of an episode."""
    with user_code("The environment's reset()"):
        result = env.reset(seed=seed)
    return _unpack(result, "reset", _RESET_RESULT)


def _unpack(result: Any, method: str, fields: tuple[str, ...]) -> Sequence[_ByAgent]:
    if not isinstance(result, tuple | list) or len(result) != len(fields):
        raise TaskError(f"{method}() must return ({', '.join(fields)}), not {reprlib.repr(result)}.")
    for field, value in zip(fields, result, strict=True):
        if not isinstance(value, Mapping):
            raise TaskError(f"{method}() must return {field} as a dict by agent, not {reprlib.repr(value)}.")
    return result
