"""How each metric is titled, drawn and judged."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from demar_core.arrays import Array

OVERFLOW = float(np.finfo(np.float32).max)
"""Stands for a size that was no longer finite. Unlike infinity, it can be averaged."""


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    note: str = ""
    kind: Literal["gain", "cost", "share", "size"] = "gain"
    """A gain or a share is better when high, a cost when low, and a size when it has not blown up."""

    def badness(self, values: Array) -> Array:
        return np.abs(values) if self.kind == "size" else values if self.kind == "cost" else -values

    def extremes(self, values: Array) -> tuple[float, float]:
        """The worst and the best, given all finite values of a task."""
        if self.kind == "share":
            return 0.0, 1.0
        return float(values[self.badness(values).argmax()]), float(values[self.badness(values).argmin()])


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("return", "Return", "Mean per episode, without bonuses."),
        Measure("success", "Success", "Share of greedy episodes.", "share"),
        Measure("q_tot", "Estimated Q", "In training batches.", "size"),
        Measure("q_true", "True Q", "The discounted return.", "size"),
        Measure("loss", "Loss", "Mean per update.", "size"),
        Measure("states_visited", "States visited", "Distinct states seen in training."),
    )
}
COMPARED = ("return", "success", "q_tot", "q_true", "states_visited")
"""Those that a comparison shows without being asked."""
