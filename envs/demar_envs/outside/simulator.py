"""What each family of environments provides, so that all are played, checked and replaced alike."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from typing import Any, Protocol

from demar_core.errors import TaskError
from demar_core.task import Frame, TaskSpec
from demar_envs.outside.values import BadValue

UNKNOWN_LENGTH = 0
"""The `episode_steps` of an environment that declares no time limit."""


class Stage(Protocol):
    """Where episodes show themselves."""

    breaches: dict[str, str] | None
    """The first message of each kind of breach. None where a breach is to raise at once."""

    def frame_for(self, spec: TaskSpec) -> Frame:
        """The frame to write into. Some sizes are known only after a reset."""


class Episode(ABC):
    """One episode of one instance, which writes what it shows into one slot of a frame."""

    over = False

    def __init__(self, stage: Stage, slot: int, seed: int) -> None:
        self._stage, self._slot, self._seed, self._steps = stage, slot, seed, 0

    @abstractmethod
    def step(self, actions: Sequence[int]) -> None:
        """Apply one action per possible agent, each counted from 0."""

    @abstractmethod
    def outcome(self) -> dict[str, float]:
        """The numeric `info` values of the latest step."""

    @property
    def _when(self) -> str:
        moment = f"at step {self._steps}" if self._steps else "after reset"
        return f"{moment} (episode seed {self._seed})"

    def _breach(self, field: str, fault: BadValue, agent: Hashable = ...) -> None:
        subject = field if agent is ... else f"{field} of agent {agent!r}"
        message = f"The {subject} {self._when} {fault}. {fault.remedy}"
        if self._stage.breaches is None:
            raise TaskError(message) from None
        self._stage.breaches.setdefault(f"{field}: {fault.remedy}", message)


class Simulator(Protocol):
    """One instance of an environment."""

    env: Any

    def start(self, stage: Stage, slot: int, seed: int) -> Episode:
        """Reset the instance, once."""
