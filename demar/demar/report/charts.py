"""Which curves a run's metrics give."""

from dataclasses import dataclass

import numpy as np

from demar_coordinator.coordinator import Metrics
from demar_core.arrays import Array


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    curves: dict[str, Array]
    """By label, a value for each row of metrics; NaN where it has no finite one."""
    is_share: bool = False
    log_above: float | None = None
    """If set, the axis turns logarithmic when sizes above this one span orders of magnitude."""


def run_charts(rows: list[Metrics]) -> list[Chart]:
    def curves(**labels: str) -> dict[str, Array]:
        return _curves({label: [row.get(name) for row in rows] for label, name in labels.items()})

    charts = [
        Chart(
            "Return",
            "Mean per episode, without bonuses.",
            curves(greedy="return", training="train_return"),
        ),
        Chart("Success", "Share of greedy episodes.", curves(greedy="success"), is_share=True),
        Chart(
            "Estimated Q",
            "The team's value in training batches.",
            curves(estimated="q_tot", true="q_true"),
            log_above=1.0,
        ),
        Chart("Loss", "Mean per update.", curves(loss="loss"), log_above=0.0),
        Chart("States visited", "Distinct states seen in training.", curves(states="states_visited")),
    ]
    return [chart for chart in charts if chart.curves]


def member_charts(rows: list[Metrics]) -> list[Chart]:
    def curves(name: str) -> dict[str, Array]:
        members = zip(*(row.get("members", ()) for row in rows), strict=True)
        return _curves(
            {f"member {index}": [row.get(name) for row in own] for index, own in enumerate(members)}
        )

    charts = [
        Chart("Success by member", "Share of greedy episodes.", curves("success"), is_share=True),
        Chart("Return by member", "Mean per greedy episode.", curves("return")),
        Chart("Selection", "Chance to play the next training episode.", curves("selection"), is_share=True),
    ]
    return [chart for chart in charts if chart.curves]


def _curves(columns: dict[str, list[float | None]]) -> dict[str, Array]:
    """Leaves out the columns that have nothing to draw."""
    arrays = {label: np.array(column, np.float64) for label, column in columns.items()}
    return {
        label: np.where(np.isfinite(values), values, np.nan)
        for label, values in arrays.items()
        if np.isfinite(values).any()
    }
