"""Brings SMACv2's random draws under an episode's seed. It takes none of them from its own seed."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def share_generator(distributions: Iterable[Any], rng: np.random.Generator) -> None:
    """Make these distributions, and those nested in them, draw from `rng`."""
    for distribution in distributions:
        if hasattr(distribution, "rng"):
            distribution.rng = rng
        share_generator([part for part in vars(distribution).values() if hasattr(part, "generate")], rng)


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed the process's global generators from `rng`, and put them back for the other instances."""
    ours, numpys = random.getstate(), np.random.get_state()  # noqa: NPY002
    seed = int(rng.integers(2**32))
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(ours)
        np.random.set_state(numpys)  # noqa: NPY002
