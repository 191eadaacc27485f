"""A particle task as a `VectorEnv`. Sizes as in `physics`, with N learners and S state values."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from demar_core.arrays import Array
from demar_core.compiled import compiled
from demar_core.task import Features, Frame, TaskSpec
from demar_envs.particles.drawing import draw_bodies
from demar_envs.particles.physics import ACTIONS, BODY, Body, advance
from demar_envs.particles.world import World
from demar_envs.pictures import Colour


class ParticleEnv(ABC):
    """Steps the physics. A task adds its opponents, observations and rewards.

    `view_sizes` gives the observation size of each moving body; the state joins all these observations.
    `learners` are the bodies whose observations the agents get.
    """

    mpe2_rules = False
    world: World
    agent_rewards: Array
    """[E, N] float64: each learner's reward for the last step."""

    def __init__(
        self, bodies: Sequence[Body], view_sizes: Sequence[int], learners: range, max_cycles: int
    ) -> None:
        self.spec = TaskSpec(
            agents=len(learners),
            actions=ACTIONS,
            observation=Features(view_sizes[learners.start]),
            state=Features(sum(view_sizes)),
            episode_steps=max_cycles,
        )
        self._bodies = np.array(bodies, BODY)
        self._movers = len(view_sizes)
        self._first_view = sum(view_sizes[: learners.start])

    def reset(self, seeds: Array) -> Frame:
        self.world = World.start(self._bodies, self._movers, seeds)
        self.agent_rewards = np.zeros((len(seeds), self.spec.agents))
        self._frame = Frame.blank(self.spec, len(seeds))
        self._steps = 0
        return self._show()

    def step(self, actions: Array) -> Frame:
        if self._steps == self.spec.episode_steps:  # only the time limit ends episodes, so all end together
            return self._frame
        advance(self._bodies, self.world.position, self.world.velocity, self._moves(actions), self.mpe2_rules)
        self._pay(self.agent_rewards)
        self._steps += 1
        if self._steps == self.spec.episode_steps:
            self._frame.truncated[:] = True
        return self._show()

    def outcome(self, slot: int) -> dict[str, float]:
        return {}

    def picture(self, slot: int) -> Array:
        return draw_bodies(self.world.position[slot], self._bodies["radius"], self._colours(slot))

    def close(self) -> None:  # noqa: B027
        """There is nothing to release."""

    def _show(self) -> Frame:
        frame = self._frame
        self._observe(frame.state)
        _fill_for_learners(frame.state, self._first_view, self.agent_rewards, frame.obs, frame.reward)
        return frame

    @abstractmethod
    def _moves(self, actions: Array) -> Array:
        """Every moving body's action [E, M], given the learners' [E, N]."""

    @abstractmethod
    def _observe(self, state: Array) -> None:
        """Write every moving body's observation into state [E, S], which starts as zeros."""

    @abstractmethod
    def _pay(self, rewards: Array) -> None:
        """Write the learners' rewards [E, N]."""

    @abstractmethod
    def _colours(self, slot: int) -> list[Colour]:
        """Every body's colour in a picture."""


@compiled()
def _fill_for_learners(
    state: Array, first_view: int, agent_rewards: Array, obs: Array, reward: Array
) -> None:
    """Copy the learners' observations [E, N, O] out of the state and average their rewards."""
    slots, agents, size = obs.shape
    for slot in range(slots):
        total = 0.0
        for agent in range(agents):
            total += agent_rewards[slot, agent]
            for index in range(size):
                obs[slot, agent, index] = state[slot, first_view + agent * size + index]
        reward[slot] = total / agents
