from dataclasses import replace

import numpy as np
import pytest

from demar_proto.episode_codec import BadEpisodes, encode_episodes
from demar_replay.validation import validate
from learning import GRID, REAL, random_episode


def with_value(name, index, value):
    def spoil(episode):
        getattr(episode, name)[index] = value
        return episode

    return spoil


def with_illegal_action(episode):
    episode.legal[-2, 1] = np.arange(REAL.actions) != episode.actions[-1, 1]
    return episode


UNEVEN = replace(GRID, state=replace(GRID.state, levels=(9, 2, 9, 9)))
FAULTS = [
    ("obs has .* bytes", REAL, lambda e: replace(e, obs=e.obs.astype(np.float64))),
    ("state has .* bytes", REAL, lambda e: replace(e, state=e.state[:, 1:])),
    ("legal has .* bytes", REAL, lambda e: replace(e, legal=e.legal[1:])),
    ("actions has .* bytes", REAL, lambda e: replace(e, actions=e.actions.astype(np.int64))),
    ("steps is 0", REAL, lambda _: random_episode(REAL, 0, np.random.default_rng(0))),
    ("member is 2", REAL, lambda e: replace(e, member=2)),
    ("member is -1", REAL, lambda e: replace(e, member=-1)),
    ("outcome .* not finite", REAL, lambda e: replace(e, outcome={"score": np.inf})),
    ("obs .* not finite", REAL, with_value("obs", (-1, -1, -1), np.nan)),
    ("state .* not finite", REAL, with_value("state", (0, 0), -np.inf)),
    ("rewards .* not finite", REAL, with_value("rewards", -1, np.inf)),
    ("obs has the value -1", GRID, with_value("obs", (1, 0, 2), -1)),
    ("state has the value 2, outside 0 to 1", UNEVEN, with_value("state", (-1, 1), 2)),
    ("actions has the value 4", REAL, with_value("actions", (0, 0), 4)),
    ("actions has the value -1", REAL, with_value("actions", (0, 0), -1)),
    ("actions has one that is not legal", REAL, with_illegal_action),
    ("legal leaves an agent no action", REAL, with_value("legal", (0, 2), False)),
    ("legal leaves an agent no action", REAL, with_value("legal", (-1, 2), False)),
    ("legal .* neither 0 nor 1", REAL, lambda e: replace(e, legal=e.legal.astype(np.uint8) * 2)),
]


@pytest.mark.parametrize(("message", "spec", "spoil"), FAULTS)
@pytest.mark.parametrize("place", [0, 2])
def test_a_fault_is_named(play, message, spec, spoil, place):
    episodes = play(3, spec, steps=4)
    assert validate(encode_episodes(episodes, 0), spec, members=2) == 3
    episodes[place] = spoil(episodes[place])
    with pytest.raises(BadEpisodes, match=message):
        validate(encode_episodes(episodes, 0), spec, members=2)


def test_damaged_bytes_raise_nothing_else(play):
    packed, rng = encode_episodes(play(3), 0), np.random.default_rng(0)
    for size in range(len(packed)):
        with pytest.raises(BadEpisodes):
            validate(packed[:size], REAL, 2)
    refused = 0
    for place, value in rng.integers([128, 256], size=(1000, 2)):
        try:
            validate(packed[:place] + bytes([value]) + packed[place + 1 :], REAL, 2)
        except BadEpisodes:
            refused += 1
    assert refused


def test_a_parcel_that_no_read_could_carry_is_refused(play, monkeypatch):
    monkeypatch.setattr("demar_replay.validation.MAX_PACKED_BYTES", 100)
    with pytest.raises(BadEpisodes, match="the limit is 100"):
        validate(encode_episodes(play(1), 0), REAL, 2)
