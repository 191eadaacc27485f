"""Which curves a run's metrics give, and which a task's scores give."""

from dataclasses import dataclass, field, replace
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
    factors: tuple[float, float] | None = None
    """If set, the axis is plainly logarithmic, and covers these positive values."""
    allowed: Array | None = None
    """The low and high edge [2, T] of the values that can be true."""
    truths: dict[str, Array] = field(default_factory=dict)
    """By label, what its curve should be. These are dashed."""


def run_charts(rows: list[Metrics]) -> list[Chart]:
    charts = [
        _chart(rows, greedy="return", training="train_return"),
        _chart(rows, greedy="success"),
        _chart(rows, loss="loss", log_above=0.0),
        _chart(rows, states="states_visited"),
        _chart(rows, entropy="mixture_entropy"),
    ]
    return [chart for chart in charts if chart.curves]


def value_charts(rows: list[Metrics]) -> list[Chart]:
    """Where overestimation shows, and how an adaptive run has answered it."""
    edges = _curves({name: [row.get(name) for row in rows] for name in ("q_low", "q_high")})
    allowed = np.array(list(edges.values())) if len(edges) == 2 else None
    charts = [
        replace(_chart(rows, estimated="q_tot", log_above=1.0), allowed=allowed),
        replace(
            _chart(rows, estimated="q_estimate", true="q_true", log_above=1.0),
            title="Estimated against true Q",
            note="On the same steps of the newest training episodes.",
            allowed=allowed,
        ),
        _chart(rows, agents="q_agent", log_above=1.0),
        _chart(rows, sensitivity="sensitivity"),
        _chart(rows, regularizer="regularizer"),
        _chart(rows, subset="mixer_subset"),
    ]
    return [chart for chart in charts if chart.curves]


def _chart(rows: list[Metrics], log_above: float | None = None, **labels: str) -> Chart:
    measure = MEASURES[next(iter(labels.values()))]
    curves = _curves({label: [row.get(name) for row in rows] for label, name in labels.items()})
    factors = _positive_limits(np.hstack([0.0, *curves.values()])) if measure.is_factor else None
    return Chart(measure.title, measure.note, curves, measure.kind == "share", log_above, factors=factors)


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
    true = scores.metrics.get("q_true") if metric == "q_estimate" else None
    truths = {label: true.outcomes[label].curve[0] for label in outcomes} if true else {}
    values = np.hstack([values, *truths.values()])
    values = values[values < OVERFLOW]
    return Chart(
        measure.title,
        measure.note + " Dashed: true Q." * bool(truths),
        {label: outcome.curve[0] for label, outcome in outcomes.items()},
        is_share=measure.kind == "share",
        log_limits=(values.min(), values.max()) if measure.kind == "size" else None,
        bands={label: outcome.curve[1:] for label, outcome in outcomes.items()},
        crosses={
            label: [run.failure.step for run in outcome.values if run.failure]
            for label, outcome in outcomes.items()
        },
        factors=_positive_limits(values) if measure.is_factor else None,
        truths=truths,
    )


def _positive_limits(values: Array) -> tuple[float, float] | None:
    positive = values[values > 0]
    return (positive.min(), positive.max()) if positive.size else None


def _curves(columns: dict[str, list[float | None]]) -> dict[str, Array]:
    """Leaves out the columns that have nothing to draw."""
    arrays = {label: np.array(column, np.float64) for label, column in columns.items()}
    return {
        label: np.where(np.isfinite(values), values, np.nan)
        for label, values in arrays.items()
        if np.isfinite(values).any()
    }
