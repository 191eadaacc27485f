from collections import deque

import numpy as np
import pytest

from demar_learner.batch import pack
from demar_learner.mirror import FIRST, NUMBER, STEPS, Mirror, episode_columns
from learning import CPU, REAL, random_episodes

CAPACITIES = [3, 5, 2]


def assert_holds(mirror, model, log):
    for pool, numbers in zip(mirror.pools, model, strict=True):
        assert sorted(pool.entries[:, NUMBER]) == list(numbers)
        for entry in pool.entries:
            episode = log[entry[NUMBER]]
            batch = pack(mirror.columns, entry[None, [FIRST]], entry[None, [STEPS]])
            for name in ("obs", "state", "legal"):
                assert np.array_equal(batch[name][0], getattr(episode, name))
            for name in ("actions", "rewards"):
                assert np.array_equal(batch[name][batch.is_step], getattr(episode, name))
            assert batch["terminal"][batch.is_step].tolist() == [0] * (episode.steps - 1) + [
                episode.terminated
            ]
            assert batch.last_actions[0].tolist() == [[-1] * REAL.agents, *episode.actions.tolist()]


@pytest.mark.parametrize("planned_rows", [0, 90])
@pytest.mark.parametrize("chunk_bytes", [1000, 1 << 20])
def test_eviction_compaction_and_snapshots_against_lists(monkeypatch, planned_rows, chunk_bytes):
    monkeypatch.setattr("demar_learner.mirror._CHUNK_BYTES", chunk_bytes)
    rng, log, disk = np.random.default_rng(planned_rows), [], {}
    mirror, model = Mirror(CAPACITIES, planned_rows, CPU), [deque(maxlen=size) for size in CAPACITIES]
    for _ in range(60):
        added = []
        for episode in random_episodes(REAL, rng.integers(1, 5), rng):
            pools = [int(rng.random() < 0.2)] + [2] * episode.succeeded
            for pool in pools:
                model[pool].append(len(log))
            log.append(episode)
            added.append((episode_columns(episode), pools))
        mirror.add(added)
        if rng.random() < 0.4:
            state, segments = mirror.snapshot()
            # As in a checkpoint, a segment is written once and then kept for as long as it is named.
            disk = {name: disk[name] if name in disk else fetch() for name, fetch in segments.items()}
            assert len(disk) <= sum(CAPACITIES)
            if rng.random() < 0.4:
                mirror = Mirror(CAPACITIES, planned_rows, CPU)
                mirror.restore(state, {name: content.copy for name, content in disk.items()})
        assert mirror.count == len(log)
        assert_holds(mirror, model, log)


def test_the_rows_of_evicted_episodes_are_used_again():
    mirror = Mirror([10], 10 * (REAL.episode_steps + 1), CPU)
    for episode in random_episodes(REAL, 300, np.random.default_rng(0)):
        mirror.add([(episode_columns(episode), [0])])
    assert len(mirror.columns["obs"]) < 120


def test_the_extremes_are_those_of_kept_episodes_and_outlast_a_restore():
    saved, restored = (Mirror([2], 10, CPU) for _ in range(2))
    saved.add(
        [
            ({"rewards": np.float32(rewards), "terminal": np.isin(rewards, (-7, 3))}, [0])
            for rewards in ([9, 9, 9, 0], [1, -7, 0], [3, 0])
        ]
    )
    restored.restore(*saved.snapshot())
    assert restored.extremes() == saved.extremes() == (-7, 3, 2, True)
