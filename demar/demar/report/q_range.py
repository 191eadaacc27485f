"""Reads a run's rows for a Q outside the range that its rewards allow."""

from demar.report.formats import figure
from demar_coordinator.coordinator import Metrics
from demar_core.settings import Settings
from demar_learner.value_range import remedy


def is_too_high(row: Metrics) -> bool:
    """Of a row whose estimate is out of range."""
    return bool(row["q_estimate"] > row["q_high"])


def range_warning(rows: list[Metrics], settings: Settings) -> str:
    """Empty if Q has never left it."""
    outside = [index for index, row in enumerate(rows) if row.get("q_out_of_range")]
    if not outside:
        return ""
    news = f"Q left the range that the rewards allow by step {figure(rows[outside[0]]['step'])}."
    if later := rows[outside[-1] + 1 :]:
        return f"{news} It has been back in it since step {figure(later[0]['step'])}."
    estimate, low, high = (figure(rows[-1][name]) for name in ("q_estimate", "q_low", "q_high"))
    return (
        f"{news} On the newest episodes it is {estimate}, where a true value lies between {low} and "
        f"{high}. {remedy(is_too_high(rows[-1]), settings)}"
    )
