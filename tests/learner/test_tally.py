"""Count tables: their digests, their growth and their bound."""

from collections import Counter
from hashlib import blake2b

import numpy as np
import pytest
import torch

from demar_learner.exploration.counting import Tally
from learning import CPU


def hashed(rows):
    return b"".join(blake2b(row.tobytes(), digest_size=8).digest() for row in rows)


def counts_of(tally, rows):
    return tally.counts(torch.from_numpy(tally.identify(rows)))[:, 0].tolist()


def test_a_tally_keeps_its_counts_as_it_grows():
    tally, rows = (
        Tally(1, CPU, 10**6),
        np.random.default_rng(0).integers(-40, 40, (6000, 2)).astype(np.float32),
    )
    rows[::2] *= -1  # some zeros are now negative
    for part in np.split(rows, [10, 900, 5000]):
        tally.add(tally.identify(part))
    wanted = Counter(map(tuple, rows.tolist()))
    assert len(tally) == len(wanted)
    assert counts_of(tally, rows) == [wanted[tuple(row)] for row in rows.tolist()]


@pytest.mark.parametrize(("limit", "size"), [(100, 4), (2, 3)])
def test_a_released_checkpoints_table_carries_on_even_above_the_limit(limit, size):
    tally, rows = Tally(1, CPU, limit), np.int16([[1, 2], [3, 4], [5, 6], [7, 8]])
    stored = np.frombuffer(hashed(rows[:3]), np.uint8).reshape(3, 8)
    tally.restore({"digests": stored, "counts": np.int32([[5], [6], [7]])})
    assert counts_of(tally, rows[::-1])[1:] == [7, 6, 5] and len(tally) == size
    assert tally.state()["digests"].tobytes() == hashed(rows[:size])


def test_a_full_tally_stays_within_its_bytes_and_shares_its_entries(caplog):
    tally, rows = Tally(3, CPU, 1500), np.arange(20_000)[:, None]
    ids = np.concatenate([tally.identify(part) for part in np.split(rows, 20)])
    held = [each for each in vars(tally).values() if hasattr(each, "nbytes")]
    assert len(tally) == 1500 and sum(each.nbytes for each in held) == 1500 * (16 + 3 * 4)
    assert ids[:1500].tolist() == list(range(1500))
    assert len(np.bincount(ids)) == 1500 and np.bincount(ids).max() < 40
    assert caplog.text.count("population.table_size=1500") == 1

    restored = Tally(3, CPU, 1500)
    restored.restore(tally.state())
    assert np.array_equal(restored.identify(rows), ids)
