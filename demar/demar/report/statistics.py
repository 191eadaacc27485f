"""Central values with intervals. The IQM and its bootstrap follow Agarwal et al. (2021) and `rliable`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import stdtrit

from demar_core.arrays import Array

_TAILS = (0.025, 0.975)
SCORE_RESAMPLES, CURVE_RESAMPLES = 20_000, 2_000


@dataclass(frozen=True)
class Statistic:
    name: str
    interval: str
    estimate: Callable[[Array, int], Array]
    """From values [runs, T] and a number of resamples, the centre, low and high [3, T]."""

    def __call__(self, values: Array, resamples: int) -> Array:
        """One run has no interval, and a point that any run lacks has no estimate: both are NaN."""
        found = np.full((3, values.shape[1]), np.nan)
        if len(values) == 1:
            found[0] = values[0]
        elif len(values) and (known := ~np.isnan(values).any(0)).any():
            found[:, known] = self.estimate(values[:, known], resamples)
        return found


def _iqm(values: Array, resamples: int) -> Array:
    ordered, weights = np.sort(values.T), _resample_weights(len(values), resamples)
    resampled = np.sort(ordered @ weights.T)  # sorting is several times faster than `np.quantile`
    ends = [round(tail * (resamples - 1)) for tail in _TAILS]
    return np.vstack([ordered @ _middle_half(np.ones(len(values))), resampled[:, ends].T])


@lru_cache(8)
def _resample_weights(runs: int, resamples: int) -> Array:
    """A resample's IQM is a weighted sum of the sorted values, whatever they are: [resamples, runs]."""
    ranks = np.sort(np.random.default_rng(0).integers(runs, size=(resamples, runs)))
    weights = np.zeros((resamples, runs))
    np.add.at(weights, (np.arange(resamples)[:, None], ranks), _middle_half(np.ones(runs)))
    return weights


def _median(values: Array, _resamples: int) -> Array:
    return np.quantile(values, (0.5, 0.25, 0.75), axis=0)


def _mean(values: Array, _resamples: int) -> Array:
    runs = len(values)
    margin = stdtrit(runs - 1, _TAILS[1]) * values.std(0, ddof=1) / np.sqrt(runs)
    return values.mean(0) + np.outer((0, -1, 1), margin)


STATISTICS = {
    "iqm": Statistic("Interquartile mean", "95% bootstrap interval", _iqm),
    "median": Statistic("Median", "quartiles", _median),
    "mean": Statistic("Mean", "95% t interval", _mean),
}


def stratified_iqm(tasks: Sequence[Array]) -> Array:
    """The IQM of all tasks' scores [runs], with its interval from resampling runs within each task: [3].

    Every task weighs the same, however many runs it has. A task with one run leaves no interval.
    """
    sizes, random = [len(scores) for scores in tasks], np.random.default_rng(0)
    weights = np.repeat(max(sizes) / np.array(sizes), sizes)

    def iqm(values: Array) -> Array:
        return (np.sort(values) * _middle_half(weights[np.argsort(values)])).sum(-1)

    resampled = np.hstack([random.choice(scores, (SCORE_RESAMPLES, len(scores))) for scores in tasks])
    interval = np.quantile(iqm(resampled), _TAILS) if min(sizes) > 1 else (np.nan, np.nan)
    return np.array([iqm(np.hstack(tasks)), *interval])


def _middle_half(weights: Array) -> Array:
    """Sorted values' shares in their IQM, from their weights [..., N]. A quarter is rounded down."""
    edges = weights.cumsum(-1)
    total = round(edges.max())
    cut = total // 4
    return np.diff(edges.clip(cut, total - cut), prepend=cut) / (total - 2 * cut)
