"""One evaluation, from falling due to its row of metrics."""

from dataclasses import dataclass, field
from typing import Any, Self

from demar_core.arrays import State
from demar_core.messages import Weights

Metrics = dict[str, Any]


def with_success(row: Metrics) -> Metrics:
    """An evaluation in which no episode reported success had none."""
    members = {"members": list(map(with_success, row["members"]))} if "members" in row else {}
    return row | {"success": row.get("success", 0.0)} | members


@dataclass
class Evaluation:
    """All but the results are fixed when it falls due, so training need not wait for them."""

    weights: Weights
    figures: Metrics
    """Those of training."""
    best: int
    """The member that stands for the population. It is chosen on training episodes alone."""
    selection: list[float]
    results: list[dict[str, float]] = field(default_factory=list)
    """Each member's greedy figures, once they are in."""

    @property
    def step(self) -> int:
        return self.figures["step"]

    def row(self) -> Metrics:
        row = self.figures | self.results[self.best]
        if len(self.results) > 1:
            members = zip(self.results, self.selection, strict=True)
            row["member"] = self.best
            row["members"] = [result | {"selection": chance} for result, chance in members]
        return row

    def state(self) -> State:
        return vars(self) | {"weights": vars(self.weights)}

    @classmethod
    def restored(cls, state: State) -> Self:
        fields: State = state | {"weights": Weights(**state["weights"])}
        return cls(**fields)
