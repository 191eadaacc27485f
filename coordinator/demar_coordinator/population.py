"""Which member plays next, and which one stands for the population."""

from collections import deque
from dataclasses import astuple

import numpy as np

from demar_core.arrays import Array, State
from demar_core.messages import Score
from demar_core.settings import PopulationSettings


def selection_probabilities(merits: Array, temperature: float, uniform_share: float) -> Array:
    """[M] a softmax of the standardised `merits`, mixed with a uniform choice."""
    standardised = (merits - merits.max()) / (merits.std() + 1e-8)
    weights = np.exp(standardised / temperature)
    return (1 - uniform_share) * weights / weights.sum() + uniform_share / len(merits)


class Population:
    """Judges members by their last few training episodes."""

    def __init__(self, settings: PopulationSettings, reward_free: bool = False) -> None:
        self._settings, self._task_weight = settings, 0.0 if reward_free else 1.0
        self._recent: list[deque[Score]] = [deque(maxlen=settings.history) for _ in range(settings.size)]

    def record(self, score: Score) -> None:
        self._recent[score.member].append(score)

    def recent(self, member: int) -> list[Score]:
        return list(self._recent[member])

    def _standing(self) -> tuple[Array, Array]:
        """Each member's mean task return and mean augmented return; -inf before its first episode."""
        recents = [list(recent) for recent in self._recent]  # copies: a metrics thread may be the caller
        scores = [score for recent in recents for score in recent]
        # One baseline for all: a member's own would erase their differences, and none punishes short wins.
        usual_bonus = sum(score.bonus for score in scores) / max(1, sum(score.steps for score in scores))
        standing = np.full((2, len(self._recent)), -np.inf)
        for member, recent in enumerate(recents):
            if recent:
                task_return = np.mean([score.task_return for score in recent])
                bonus = np.mean([score.bonus - usual_bonus * score.steps for score in recent])
                standing[:, member] = task_return, self._task_weight * task_return + bonus
        return standing[0], standing[1]

    def selection(self) -> Array:
        """[M] each member's chance to play. They take turns until each has a full history."""
        played = np.array([len(recent) for recent in self._recent])
        if played.min() < self._settings.history:
            return (played == played.min()) / np.sum(played == played.min())
        return selection_probabilities(
            self._standing()[1], self._settings.temperature, self._settings.uniform_share
        )

    def best(self) -> int:
        """The member with the best task return in training; the augmented return breaks ties."""
        returns, merits = self._standing()
        return int(np.lexsort((merits, returns))[-1])

    def state(self) -> State:
        return {"recent": [astuple(score) for recent in self._recent for score in recent]}

    def restore(self, state: State) -> None:
        for fields in state["recent"]:
            self.record(Score(*fields))
