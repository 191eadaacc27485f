"""Which curves a run's metrics give, and which a task's scores give."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from demar.report.measures import MEASURES, OVERFLOW
from demar_coordinator.coordinator import Metrics
from demar_core.arrays import Array

if TYPE_CHECKING:
    from demar.report.scores import TaskScores


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    curves: dict[str, Array]
    """By label, a value for each step; NaN where it has no finite one."""
    is_share: bool = False
    log_above: float | None = None
    """If set, the axis turns logarithmic when sizes above this one span orders of magnitude."""
    log_limits: tuple[float, float] | None = None
    """If set, the axis is always logarithmic, and covers these values and zero."""
    bands: dict[str, Array] = field(default_factory=dict)
    """By label, the low and high edge [2, T]."""
    crosses: dict[str, list[int]] = field(default_factory=dict)
    """By label, the steps at which runs ended badly."""


def run_charts(rows: list[Metrics]) -> list[Chart]:
    def chart(log_above: float | None = None, **labels: str) -> Chart:
        measure = MEASURES[next(iter(labels.values()))]
        curves = _curves({label: [row.get(name) for row in rows] for label, name in labels.items()})
        return Chart(measure.title, measure.note, curves, measure.kind == "share", log_above)

    charts = [
        chart(greedy="return", training="train_return"),
        chart(greedy="success"),
        chart(estimated="q_tot", true="q_true", log_above=1.0),
        chart(loss="loss", log_above=0.0),
        chart(states="states_visited"),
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


def comparison_chart(scores: "TaskScores", metric: str) -> Chart:
    measured = scores.metrics[metric]
    measure, outcomes = (
        measured.measure,
        {label: own for label, own in measured.outcomes.items() if own.values},
    )
    # The runs set the limits: a t interval around values that blew up reaches far beyond them.
    values = np.hstack([0.0, *(own for outcome in outcomes.values() for own in outcome.values.values())])
    values = values[values < OVERFLOW]
    return Chart(
        measure.title,
        measure.note,
        {label: outcome.curve[0] for label, outcome in outcomes.items()},
        is_share=measure.kind == "share",
        log_limits=(values.min(), values.max()) if measure.kind == "size" else None,
        bands={label: outcome.curve[1:] for label, outcome in outcomes.items()},
        crosses={
            label: [run.failure.step for run in outcome.values if run.failure]
            for label, outcome in outcomes.items()
        },
    )


def _curves(columns: dict[str, list[float | None]]) -> dict[str, Array]:
    """Leaves out the columns that have nothing to draw."""
    arrays = {label: np.array(column, np.float64) for label, column in columns.items()}
    return {
        label: np.where(np.isfinite(values), values, np.nan)
        for label, values in arrays.items()
        if np.isfinite(values).any()
    }
