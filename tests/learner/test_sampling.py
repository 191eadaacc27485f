from collections import Counter

import numpy as np
import pytest

from demar_learner.exploration.reservoir import Reservoir
from demar_learner.sampling import draw_episodes, draw_subsets, draw_windows
from learning import CPU


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_episodes_are_drawn_uniformly_from_each_pool(rng):
    drawn = draw_episodes(np.arange(3), np.arange(3, 5), 40_000, 0.25, rng)
    assert np.bincount(drawn) / 40_000 == pytest.approx([0.25] * 3 + [0.125] * 2, abs=0.01)
    assert np.sum(drawn >= 3) == 10_000


@pytest.mark.parametrize(("steps", "window"), [(10, 4), (3, 8), (1, 5), (6, 1)])
def test_every_step_is_equally_likely_to_be_in_a_window(rng, steps, window):
    firsts, lengths = draw_windows(np.full(40_000, 100), np.full(40_000, steps), window, rng)
    assert (firsts.min(), (firsts + lengths).max()) == (100, 100 + steps)
    assert (lengths.min(), lengths.max()) == (1, min(steps, window))
    shares = [np.mean((firsts <= row) & (row < firsts + lengths)) for row in range(100, 100 + steps)]
    assert shares == pytest.approx([np.mean(shares)] * steps, abs=0.01)


def test_an_absent_episode_has_an_empty_window(rng):
    assert not draw_windows(np.zeros(50, int), np.zeros(50, int), 4, rng)[1].any()


def test_every_subset_is_equally_likely(rng):
    counts = Counter(frozenset(subset) for subset in draw_subsets(12_000, 4, 2, rng).tolist())
    assert list(counts.values()) == pytest.approx([2000] * 6, rel=0.08)


@pytest.mark.parametrize("cuts", [[], [2, 3, 9]])
def test_a_reservoir_keeps_every_row_with_equal_chance(rng, cuts):
    kept = np.zeros(10)
    for _ in range(1500):
        reservoir = Reservoir(3, CPU, rng)
        for numbers in np.split(np.arange(10), cuts):
            reservoir.add(number=numbers, double=2 * numbers)
        numbers = reservoir["number"].numpy()
        assert len(set(numbers)) == 3 and (reservoir["double"].numpy() == 2 * numbers).all()
        kept[numbers] += 1
    assert kept / 1500 == pytest.approx([0.3] * 10, abs=0.04)
