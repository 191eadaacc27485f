"""The one shape in which every environment reaches actors and the learner.

Sizes: E slots, N agents, V views, O observation values, S state values, A actions.
"""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from demar_core.arrays import Array
from demar_core.entities import EntityLayout


@dataclass(frozen=True)
class Features:
    """A flat vector that networks read: an observation or a state."""

    size: int
    levels: tuple[int, ...] | None = None
    """For a vector of integers, how many values each entry takes, from 0. None for real numbers."""

    @property
    def dtype(self) -> type[np.int16] | type[np.float32]:
        return np.float32 if self.levels is None else np.int16


@dataclass(frozen=True)
class TaskSpec:
    """What is known of a task before training."""

    agents: int
    actions: int
    observation: Features
    state: Features
    episode_steps: int
    """The time limit, or a typical length where none is known. Only used to plan memory."""
    shared_view: bool = False
    """All agents see the same observation, which is then stored and encoded once."""
    discrete_states: bool = False
    """States repeat exactly, so visits can be counted."""
    board: int | None = None
    """The side of a square grid on which the state starts with each agent's x and y."""
    entities: EntityLayout | None = field(default=None, compare=False)
    """Where each unit sits in observations and states, in a task that has units."""

    @property
    def views(self) -> int:
        return 1 if self.shared_view else self.agents

    def differences(self, other: "TaskSpec") -> str:
        """The names of what keeps one task's networks and episodes from serving the other."""
        names = [name for name, value in vars(self).items() if value != vars(other)[name]]
        return " and ".join(name for name in names if name not in ("episode_steps", "entities"))


@dataclass
class Frame:
    """What E slots show after a reset or a step. A slot that has ended keeps its last values."""

    obs: Array
    """[E, V, O] of the observation's dtype."""
    state: Array
    """[E, S] of the state's dtype."""
    legal: Array
    """[E, N, A] bool. Every agent has a legal action; one that is not in play has only action 0."""
    reward: Array
    """[E] float32: the mean reward of the agents that acted."""
    terminated: Array
    """[E] bool: the episode reached a terminal state, so nothing follows."""
    truncated: Array
    """[E] bool: the episode was cut short, so its value bootstraps. Never set with `terminated`."""
    lost: Array
    """[E] bool: the simulator failed, so the episode is to be dropped. Such a slot is also `truncated`."""

    @classmethod
    def blank(cls, spec: TaskSpec, slots: int) -> "Frame":
        """Zeros, with every action legal."""
        return cls(
            obs=np.zeros((slots, spec.views, spec.observation.size), spec.observation.dtype),
            state=np.zeros((slots, spec.state.size), spec.state.dtype),
            legal=np.ones((slots, spec.agents, spec.actions), np.bool_),
            reward=np.zeros(slots, np.float32),
            terminated=np.zeros(slots, np.bool_),
            truncated=np.zeros(slots, np.bool_),
            lost=np.zeros(slots, np.bool_),
        )


class VectorEnv(Protocol):
    """Plays one episode in each of several slots. An episode depends only on its seed and actions."""

    spec: TaskSpec

    def reset(self, seeds: Array) -> Frame:
        """Start one episode per seed ([E] integers below 2**31). E may differ between calls."""

    def step(self, actions: Array) -> Frame:
        """Apply [E, N] int64 actions to the slots still playing. May overwrite the previous frame."""

    def outcome(self, slot: int) -> dict[str, float]:
        """The numeric `info` values of an ended slot's last step; `success` is 0 or 1 where reported."""

    def close(self) -> None:
        """Release the simulators."""
