"""The range in which true values must lie, and the warning that Q_tot has left it."""

from collections.abc import Callable
from typing import NamedTuple, Self

from demar_core.settings import Settings


class ValueRange(NamedTuple):
    """In the task's reward units."""

    low: float
    high: float
    slack: float
    """How far outside it a value may lie from fitting errors alone."""

    @classmethod
    def of(cls, least: float, greatest: float, steps: float, unit: float) -> Self:
        """For `steps` that pay from `least` to `greatest`, and networks that learn them times `unit`."""
        low, high = least * steps, greatest * steps
        return cls(low, high, max(2 / unit, (high - low) / 20))

    @property
    def size(self) -> float:
        return max(-self.low, self.high)

    def holds(self, value: float) -> bool:
        return self.low <= value <= self.high

    def rules_out(self, value: float) -> bool:
        return not self.low - self.slack <= value <= self.high + self.slack


def horizon(gamma: float, longest: int, all_end: bool) -> float:
    """The most discounted steps that a value can sum. Better play may last twice the `longest` episode."""
    if gamma == 1:
        return 2 * longest
    return (1 - all_end * gamma ** (2 * longest)) / (1 - gamma)


def remedy(too_high: bool, settings: Settings) -> str:
    learner = settings.learner
    if learner.gamma == 1 and not settings.env.timeout_is_terminal:
        return "If episodes are cut short, set env.timeout_is_terminal=true or a learner.gamma below 1."
    if not too_high:
        subset = "learner.mixer_subset or " * (learner.mixer_subset > 1)
        return f"Lower {subset}learner.learning_rate, or set env.normalize_observations=true."
    return "Use --method demar, with the ensembles and regulariser that `demar tune` finds."


class RangeWatch:
    """Checks each round's Q_tot. The range is costly, so it is renewed only when that seems to leave it."""

    def __init__(self, measure: Callable[[], ValueRange], settings: Settings) -> None:
        self._measure, self._settings = measure, settings
        self.range = ValueRange(0, 0, 0)
        self._totals: tuple[int, float] | None = None
        self._warning = ""
        # Until then, values still hold much of the networks' random start.
        self._first_update = 2 * settings.learner.target_period * settings.population.size

    def _renew(self) -> ValueRange:
        self.range = self._measure()
        return self.range

    def figures(self, updates: int, estimate: float) -> dict[str, float]:
        low, high, _ = self._renew()
        is_out = updates >= self._first_update and self.range.rules_out(estimate)
        return {"q_low": low, "q_high": high, "q_out_of_range": int(is_out)}

    def warning(self, updates: int, q_tot_sum: float) -> str:
        """Given the totals so far. The text stays the same until Q_tot is back in the range."""
        before, self._totals = self._totals, (updates, q_tot_sum)
        if before is None or updates <= max(before[0], self._first_update):
            return self._warning
        q_tot = (q_tot_sum - before[1]) / (updates - before[0])
        if self.range.holds(q_tot):
            self._warning = ""
        elif not self._warning and self.range.rules_out(q_tot) and self._renew().rules_out(q_tot):
            low, high, _ = self.range
            fact = f"Q_tot is {q_tot:.4g}, but the rewards allow only {low:.4g} to {high:.4g}."
            self._warning = f"Warning: {fact} {remedy(q_tot > high, self._settings)}"
        return self._warning
