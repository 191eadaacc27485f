"""Two formulas that SciPy also has. Importing it would lengthen the start of every run."""

import numpy as np

from demar_core.arrays import Array


def entropy(counts: Array) -> Array:
    """In nats, of the shares of `counts` along the last axis."""
    totals = counts.sum(-1)
    return np.log(totals) - (counts * np.log(counts.clip(min=1))).sum(-1) / totals


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
