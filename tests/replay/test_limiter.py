import random

import pytest

from demar_replay.limiter import Limiter


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def limiter(clock):
    return Limiter(max_lag=10, max_bytes=1000, clock=clock)


def test_a_permit_is_for_a_whole_round_within_the_lag(limiter):
    limiter.untaken = 3
    assert [limiter.ask("a", 4), limiter.ask("b", 4)] == [4, 0]
    assert limiter.reason.startswith("3 episodes await the learner and 4 are being played")
    limiter.untaken = 2
    assert (limiter.ask("b", 4), limiter.lag) == (4, 10)


def test_a_round_is_cut_to_the_lag_even_while_it_waits(limiter):
    assert [limiter.ask("a", 64), limiter.ask("b", 64)] == [10, 0]
    limiter.end("a")
    limiter.max_lag = 5
    assert list(limiter.due()) == ["b"]
    assert limiter.ask("b", 64) == 5


def test_asking_again_replaces_the_permit_and_keeps_the_turn(limiter):
    assert [limiter.ask(actor, 6) for actor in "abab"] == [6, 0, 6, 0]
    assert limiter.lag == 6


def test_none_is_issued_at_the_byte_budget(limiter):
    limiter.stored_bytes = 1000
    assert limiter.ask("a", 1) == 0
    assert "replay.max_bytes is 1,000" in limiter.reason
    limiter.stored_bytes = 999
    assert limiter.ask("a", 1) == 1


def test_a_permit_expires_unless_it_is_renewed(limiter, clock):
    limiter.ask("a", 3)
    limiter.ask("b", 4)
    lags = []
    for clock.now, renewed in [(9.9, "a"), (10, "stranger"), (11, "b"), (19.8, ""), (20, "")]:
        limiter.renew(renewed)
        limiter.expire()
        lags.append(limiter.lag)
    assert lags == [7, 3, 3, 3, 0]


def test_small_rounds_do_not_overtake_a_large_one(limiter):
    limiter.untaken = 5
    assert [limiter.ask("large", 8), limiter.ask("small", 2), limiter.offer("idle", 1)] == [0, 0, 0]
    limiter.untaken = 1
    assert list(limiter.due()) == ["large"]
    assert [limiter.ask("small", 2), limiter.ask("large", 8)] == [0, 8]


def test_an_absent_actor_blocks_only_its_own_room_and_not_for_long(limiter, clock):
    limiter.untaken = 10
    assert [limiter.ask(actor, 5) for actor in ("absent", "a", "b")] == [0, 0, 0]
    limiter.untaken, clock.now = 0, 1
    assert [limiter.ask("a", 5), limiter.ask("b", 5)] == [5, 0]
    clock.now = 2
    limiter.renew("absent")
    limiter.expire()
    assert limiter.ask("b", 5) == 5


def test_an_offer_takes_spare_room_and_no_place_in_line(limiter):
    assert [limiter.offer("a", 6), limiter.offer("b", 6), limiter.ask("c", 4)] == [6, 0, 4]


def test_eager_actors_get_no_more_turns_and_the_lag_holds(limiter):
    rng, playing, turns = random.Random(0), {}, dict.fromkeys("abcde", 0)
    for actor in rng.choices("abcde", weights=[8, 4, 2, 2, 2], k=20_000):
        if playing.get(actor):
            playing[actor] -= 2
            limiter.untaken += 2
            limiter.spend(actor, 2)
            if not playing[actor]:
                limiter.end(actor)
        else:
            playing[actor] = limiter.ask(actor, 4)
            turns[actor] += bool(playing[actor])
        if limiter.untaken and rng.random() < 0.1:
            limiter.untaken -= 1
        assert limiter.lag == limiter.untaken + sum(playing.values()) <= 10
    assert 0 < max(turns.values()) < 1.1 * min(turns.values())
