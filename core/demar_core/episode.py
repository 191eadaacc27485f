"""One played episode, at its true length."""

from dataclasses import dataclass

import numpy as np

from demar_core.arrays import Array


@dataclass(frozen=True)
class Episode:
    """L steps and the L + 1 situations around them. Rewards are the task's own, without bonuses."""

    member: int
    obs: Array
    """[L + 1, V, O]"""
    state: Array
    """[L + 1, S]"""
    legal: Array
    """[L + 1, N, A] bool"""
    actions: Array
    """[L, N] int16"""
    rewards: Array
    """[L] float32"""
    terminated: bool
    """False where the episode was cut short, so that its last value bootstraps."""
    outcome: dict[str, float]
    """The numeric `info` values of the last step."""

    @property
    def steps(self) -> int:
        return len(self.rewards)

    @property
    def task_return(self) -> float:
        return float(self.rewards.sum(dtype=np.float64))

    @property
    def succeeded(self) -> bool:
        return self.outcome.get("success", 0.0) > 0
