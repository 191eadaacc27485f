"""Means over episodes, with 95% confidence intervals."""

from collections.abc import Sequence
from math import sqrt
from statistics import NormalDist, fmean, stdev
from typing import NamedTuple

_UPPER_TAIL = 0.975


class Estimate(NamedTuple):
    mean: float
    low: float | None
    """None where one value gives no interval."""
    high: float | None


def mean_estimate(values: Sequence[float]) -> Estimate:
    """Student's t interval."""
    from scipy.special import stdtrit

    count, mean = len(values), fmean(values)
    if count == 1:
        return Estimate(mean, None, None)
    reach = float(stdtrit(count - 1, _UPPER_TAIL)) * stdev(values) / sqrt(count)
    return Estimate(mean, mean - reach, mean + reach)


def share_estimate(values: Sequence[float]) -> Estimate:
    """Wilson's interval for zeros and ones. Unlike t, it has a width when all episodes end alike."""
    count, share = len(values), fmean(values)
    prior = NormalDist().inv_cdf(_UPPER_TAIL) ** 2 / count
    middle, reach = share + prior / 2, sqrt(prior * share * (1 - share) + prior**2 / 4)
    return Estimate(share, max(0.0, (middle - reach) / (1 + prior)), min(1.0, (middle + reach) / (1 + prior)))
