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
    is_factor: bool = False
    """Whether only its ratios matter, so that it is drawn on a log scale."""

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
        Measure("q_estimate", "Q on new episodes", "Estimated on the newest training episodes.", "size"),
        Measure("q_true", "True Q", "The discounted return that followed.", "size"),
        Measure("q_agent", "Agents' Q", "The mean Q_i.", "size"),
        Measure("sensitivity", "Sensitivity", "The mean dQ_tot/dQ_i.", "size", is_factor=True),
        Measure("q_out_of_range", "Q out of range", "1 where the rewards rule Q out.", "cost"),
        Measure("regularizer", "Regulariser", "As the run has steered it.", is_factor=True),
        Measure("mixer_subset", "Mixer subset", "As the run has steered it."),
        Measure("loss", "Loss", "Mean per update.", "size"),
        Measure("states_visited", "States visited", "Distinct states seen in training."),
        Measure("mixture_entropy", "Mixture entropy", "Of the population's mixture of policies."),
    )
}
COMPARED = (
    *("return", "success", "q_tot", "q_estimate", "q_true", "q_agent", "sensitivity"),
    *("states_visited", "mixture_entropy"),
)
"""Those that a comparison shows without being asked."""
