"""Which actors are there, and which evaluation each is playing."""

from collections.abc import Callable, Iterable
from time import monotonic

from demar_coordinator.evaluation import Evaluation

SILENCE = 10.0
"""Seconds after which a service that has not been heard from counts as gone."""


class Roster:
    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._heard: dict[str, float] = {}
        self._evaluating: dict[str, int] = {}

    def count(self) -> int:
        return sum(self._clock() - heard < SILENCE for heard in list(self._heard.values()))

    def hear(self, actor: str, evaluating: int) -> None:
        """`evaluating` is the step of the evaluation that the actor says it holds, or 0."""
        self._heard[actor] = self._clock()
        self._evaluating.pop(actor, None)
        if evaluating:
            self._evaluating[actor] = evaluating

    def forget(self, actor: str) -> None:
        self._heard.pop(actor, None)
        self._evaluating.pop(actor, None)

    def assign(self, actor: str, evaluations: Iterable[Evaluation]) -> Evaluation | None:
        """Give a free actor the oldest evaluation that has no result and no live player."""
        if actor in self._evaluating or actor not in self._heard:
            return None
        taken = {
            step for name, step in self._evaluating.items() if self._clock() - self._heard[name] < SILENCE
        }
        for evaluation in evaluations:
            if not evaluation.results and evaluation.step not in taken:
                self._evaluating[actor] = evaluation.step
                return evaluation
        return None
