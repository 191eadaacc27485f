"""What a trial's metrics say: whether Q held, how good play was, and how far Q is from the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import ceil, isfinite, sqrt
from statistics import fmean, median, stdev

from demar.report.q_range import is_too_high
from demar_coordinator.coordinator import Metrics

_PATIENCE = 3
"""Evaluations in a row that Q must be out of range for a run to be given up."""
_SCORED_SHARE = 0.25
_MUTED_SENSITIVITY = 1e-3  # a new QMIX mixer's is about 1
_TOLERATED_BIAS, _LEAST_SCALE, _BRISK_FALL = 0.25, 0.02, 0.05


class Ending(StrEnum):
    ABOVE = "rose above its range"
    BELOW = "fell below its range"
    DIVERGED = "stopped being finite"


@dataclass(frozen=True)
class Unstable:
    ending: Ending
    step: int
    loss: float | None = None
    """The median loss until then, which tells the scale of the task's squared errors."""
    is_muted: bool = False
    """Whether Q_tot had all but ceased to depend on the agents' values, as under too large a regulariser."""


@dataclass(frozen=True)
class Stable:
    score: float
    """The mean greedy return late in training."""
    error: float = 0.0
    """Its standard error."""
    q_estimate: float | None = None
    q_true: float | None = None
    q_range: float = 0.0
    """The width of the range that the rewards allow."""
    q_fall: float = 0.0
    """How far the estimate has fallen since the quarter of the run before."""

    @property
    def overestimates(self) -> bool:
        """A true value near zero would make any gap look large, so the range sets a least scale.

        Q starts near zero, and so lies above negative values for long. While it falls, it only lags.
        """
        if self.q_estimate is None or self.q_true is None:
            return False
        gap, scale = self.q_estimate - self.q_true, max(abs(self.q_true), _LEAST_SCALE * self.q_range)
        return gap > _TOLERATED_BIAS * scale and self.q_fall < _BRISK_FALL * gap


type Outcome = Stable | Unstable


def rows_until(rows: Sequence[Metrics], steps: int) -> Sequence[Metrics]:
    """Those of a run of `steps`, from a run that may be longer."""
    return rows[: sum(row["step"] < steps for row in rows) + 1]


def instability(rows: Sequence[Metrics], is_whole: bool, diverged_at: int | None = None) -> Unstable | None:
    """Q is unstable if it stays out of range and grows, or ends there. Later rows change no verdict.

    A network's first guesses may be out of range too, but they shrink.
    """
    left = 0
    for index, row in enumerate(rows):
        if not row.get("q_out_of_range"):
            left = index + 1
            continue
        sizes = [abs(each["q_estimate"]) for each in rows[left : index + 1][-_PATIENCE:]]
        if (len(sizes) == _PATIENCE and sizes[-1] > sizes[0]) or (is_whole and index == len(rows) - 1):
            ending = Ending.ABOVE if is_too_high(row) else Ending.BELOW
            return _unstable(ending, rows[left]["step"], rows[:left])
    if diverged_at is None:
        return None
    return _unstable(Ending.DIVERGED, diverged_at, rows[:left])


def stable_outcome(runs: Sequence[Sequence[Metrics]]) -> Stable:
    """From the last quarter of each seed's evaluations."""
    counts = [ceil(_SCORED_SHARE * len(rows)) for rows in runs]
    late = [rows[-count:] for rows, count in zip(runs, counts, strict=True)]
    before = [row for rows, count in zip(runs, counts, strict=True) for row in rows[-2 * count : -count]]
    pooled = [row for rows in late for row in rows]
    by_seed = [fmean(row["return"] for row in rows) for rows in late]
    # Few seeds may agree by chance, and one seed's evaluations say nothing of the others.
    error = max(_standard_error(by_seed), _standard_error([row["return"] for row in pooled]))
    low, high, estimate, true = (_mean(pooled, name) for name in ("q_low", "q_high", "q_estimate", "q_true"))
    earlier = _mean(before, "q_estimate")
    fall = 0.0 if earlier is None or estimate is None else earlier - estimate
    return Stable(fmean(by_seed), error, estimate, true, (high or 0.0) - (low or 0.0), fall)


def _unstable(ending: Ending, step: int, before: Sequence[Metrics]) -> Unstable:
    losses, slopes = [loss for loss in _values(before, "loss") if loss > 0], _values(before, "sensitivity")
    is_muted = sum(slope < _MUTED_SENSITIVITY for slope in slopes) > len(slopes) / 4
    return Unstable(ending, step, median(losses) if losses else None, is_muted)


def _mean(rows: Sequence[Metrics], name: str) -> float | None:
    values = _values(rows, name)
    return fmean(values) if values else None


def _values(rows: Sequence[Metrics], name: str) -> list[float]:
    return [row[name] for row in rows if row.get(name) is not None and isfinite(row[name])]


def _standard_error(values: Sequence[float]) -> float:
    return stdev(values) / sqrt(len(values)) if len(values) > 1 else 0.0
