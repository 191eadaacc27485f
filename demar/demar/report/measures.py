"""How each metric is titled, drawn and judged."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from demar_core.arrays import Array


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    note: str = ""
    kind: Literal["gain", "cost", "share", "size"] = "gain"
    """A gain or a share is better when high, a cost when low, and a size when it has not blown up."""

    def extremes(self, values: Array) -> tuple[float, float]:
        """The worst and the best, given all finite values of a task."""
        if self.kind == "share":
            return 0.0, 1.0
        badness = {"gain": -values, "cost": values, "size": np.abs(values)}[self.kind]
        return float(values[badness.argmax()]), float(values[badness.argmin()])


MEASURES = {
    measure.name: measure
    for measure in (
        Measure("return", "Return", "Mean per episode, without bonuses."),
        Measure("success", "Success", "Share of greedy episodes.", "share"),
        Measure("q_tot", "Estimated Q", "The team's value in training batches.", "size"),
        Measure("loss", "Loss", "Mean per update.", "size"),
        Measure("states_visited", "States visited", "Distinct states seen in training."),
    )
}
COMPARED = ("return", "success", "q_tot", "states_visited")
"""Those that a comparison shows without being asked."""
