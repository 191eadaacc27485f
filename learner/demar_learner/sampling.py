"""Which steps of replay a member trains on."""

import numpy as np

from demar_core.arrays import Array


def draw_episodes(
    own: Array, successes: Array, size: int, success_share: float, rng: np.random.Generator
) -> Array:
    """`size` pool entries with replacement: the share from `successes`, if any, and the rest from `own`."""
    shared = round(size * success_share) if len(successes) else 0
    picks = rng.random(size)
    return np.concatenate(
        [
            successes[(picks[:shared] * len(successes)).astype(np.int64)],
            own[(picks[shared:] * len(own)).astype(np.int64)],
        ]
    )


def draw_windows(firsts: Array, steps: Array, window: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """The first rows and lengths of one window of each episode.

    A window may hang over either end and is then cut, so that every step is equally likely to be in it.
    """
    start = rng.integers(1 - window, np.maximum(steps, 1))
    end = np.minimum(start + window, steps)
    start = np.maximum(start, 0)
    return firsts + start, end - start


def draw_subsets(members: int, ensemble: int, size: int | Array, rng: np.random.Generator) -> Array:
    """[M, largest size] networks of each member's ensemble, without replacement.

    With sizes [M], a member that needs fewer repeats its first, which leaves their minimum as it is.
    """
    drawn = rng.random((members, ensemble)).argsort(1)
    if isinstance(size, int):
        return drawn[:, :size]
    return np.where(np.arange(size.max()) < size[:, None], drawn[:, : size.max()], drawn[:, :1])
