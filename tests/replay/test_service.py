"""The service through its client, while nothing fails."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace

import grpc
import numpy as np
import pytest

from demar_core.errors import ClusterError
from demar_proto.access import MAX_MESSAGE_BYTES
from demar_proto.episode_codec import MAX_PACKED_BYTES
from demar_proto.link import Refused
from demar_replay.redis_log import IDLE_SECONDS
from learning import GRID, REAL


def ids(episodes):
    return [episode.outcome["id"] for episode in episodes]


@pytest.mark.parametrize("spec", [REAL, GRID])
def test_episodes_arrive_as_they_were_sent(serve, play, spec, monkeypatch):
    monkeypatch.setattr("demar_replay.client.PARCEL_BYTES", 500)
    client, sent = serve(spec=spec).client(), play(12, spec)
    assert client.append("a", sent[:9], updates=5) == list(range(9))
    assert client.append("b", sent[9:], updates=7) == [9, 10, 11]
    assert 1 <= len(client.read(0, most=1).episodes) < 9

    delivery = client.read(0, most=100)
    assert (delivery.updates, delivery.cursor, delivery.wants_checkpoint) == ([5] * 9 + [7] * 3, 12, False)
    np.testing.assert_equal(list(map(asdict, delivery.episodes)), list(map(asdict, sent)))
    for name in ("obs", "state", "legal", "actions", "rewards"):
        for got, expected in zip(delivery.episodes, sent, strict=True):
            array = getattr(got, name)
            assert array.flags.writeable and array.flags.aligned
            assert array.dtype == getattr(expected, name).dtype


def test_a_cursor_may_lie_inside_a_parcel(serve, play):
    client = serve().client()
    client.append("a", play(4), 0)
    assert ids(client.read(3, 10).episodes) == [3]


def test_a_round_may_exceed_the_message_limit_but_an_episode_may_not(serve, play):
    spec = replace(REAL, state=replace(REAL.state, size=1 << 20))
    client = serve(spec=spec).client()
    (episode,) = play(1, spec, steps=1)
    assert 9 * episode.state.nbytes > MAX_MESSAGE_BYTES
    assert client.append("a", [episode] * 9, 0) == list(range(9))
    assert 1 <= len(client.read(0, 100).episodes) < 9

    huge = replace(episode, state=np.zeros((17, 1 << 20), np.float32))
    with pytest.raises(ClusterError, match=rf"takes 71,303,\d+ bytes, and the limit is {MAX_PACKED_BYTES:,}"):
        client.append("a", [episode, huge], 0)
    assert client.append("a", [episode], 0) == [9]


def test_a_malformed_round_is_refused_and_frees_its_permit(serve, play, caplog):
    replay = serve(max_lag=4)
    client, episodes = replay.client(), play(4)
    client.permit("bad", 4)
    episodes[2].rewards[0] = np.nan
    with pytest.raises(Refused, match="rewards has a value that is not finite") as refusal:
        client.append("bad", episodes, 0)
    assert refusal.value.code == grpc.StatusCode.INVALID_ARGUMENT
    assert "Refused episodes from bad" in caplog.text
    assert client.permit("good", 4) == (4, "")
    assert client.append("good", play(4), 0) == [0, 1, 2, 3]
    assert (replay.metric("rejected_total"), replay.metric("episodes_total")) == (1, 4)


def test_only_training_makes_room(serve, play):
    replay = serve(max_lag=4)
    client = replay.client()
    assert client.permit("a", 8) == (4, "")
    client.append("a", play(4), 0)
    client.read(0, 4)
    granted, reason = client.permit("a", 8)
    assert granted == 0 and "replay.max_lag is 4" in reason
    client.read(4, 4)
    assert client.permit("a", 8) == (4, "")
    client.read(0, 4)  # the learner has gone back to its checkpoint
    assert replay.metric("lag_episodes") == replay.metric("peak_lag_episodes") == 8
    replay.configure(max_lag=12)
    assert client.permit("b", 4) == (4, "")
    assert replay.metric("max_lag_episodes") == 12


def test_a_permit_lasts_while_it_is_renewed_and_a_late_round_is_stored(serve, play, monkeypatch):
    replay = serve(max_lag=4)
    client = replay.client()
    client.permit("slow", 4)
    monkeypatch.setattr("demar_replay.limiter.PERMIT_SECONDS", 0)  # so that a renewal shows
    assert client.permit("other", 4)[0] == 0
    client.renew("slow")
    replay.await_metric("lag_episodes", 0)
    assert client.append("slow", play(4), 0) == [0, 1, 2, 3]


def test_an_acknowledgement_brings_the_next_permit(serve, play, monkeypatch):
    monkeypatch.setattr("demar_replay.client._OFFER_SECONDS", 600)
    replay = serve(max_lag=8)
    link = replay.link()
    client = replay.client(link)
    client.append("a", play(client.permit("a", 4)[0]), 0)
    assert replay.metric("lag_episodes") == 8
    link.close()  # any call would now raise
    client.renew("a")
    assert client.permit("a", 4) == (4, "")


def test_many_actors_keep_within_the_lag(serve, play, monkeypatch):
    monkeypatch.setattr("demar_replay.client.PARCEL_BYTES", 1000)
    for name in (
        "service.PERMIT_HOLD",
        "service.READ_HOLD",
        "limiter.PERMIT_SECONDS",
        "limiter.PLACE_SECONDS",
    ):
        monkeypatch.setattr(f"demar_replay.{name}", 600)  # a held call must be woken
    replay, numbers, received, cursor = serve(max_lag=12), {}, [], 0

    def act(name, client, rounds):
        for episodes in rounds:
            assert client.permit(name, 4) == (4, "")
            numbers.update(zip(client.append(name, episodes, 0), ids(episodes), strict=True))

    def fail():
        raise AssertionError("a call was not answered")

    with ThreadPoolExecutor(6) as pool:
        clients = {name: replay.client(replay.link(fail)) for name in "abcdef"}
        actors = [pool.submit(act, *actor, [play(4) for _ in range(10)]) for actor in clients.items()]
        learner = replay.client(replay.link(fail))
        while cursor < 240:
            delivery = learner.read(cursor, 4)
            received, cursor = received + ids(delivery.episodes), delivery.cursor
        for actor in actors:
            actor.result()
    assert dict(enumerate(received)) == numbers and sorted(received) == list(range(240))
    assert 4 <= replay.metric("peak_lag_episodes") <= 12


def test_the_byte_budget_asks_for_a_checkpoint_and_then_stops_permits(serve, play):
    replay = serve(max_bytes=1 << 20)
    client, episodes = replay.client(), play(1, steps=3500)  # a third of the budget
    client.append("a", episodes, 0)
    assert not client.read(0, 1).wants_checkpoint
    client.append("a", episodes, 0)
    assert client.read(1, 1).wants_checkpoint and client.read(2, 1).wants_checkpoint
    client.append("a", episodes, 0)
    granted, reason = client.permit("a", 1)
    assert granted == 0 and "replay.max_bytes" in reason
    assert replay.metric("bytes") > replay.metric("max_bytes") == 1 << 20
    assert len(client.read(0, 10).episodes) == 3

    client.release(2)
    assert not client.read(2, 1).wants_checkpoint
    assert client.permit("a", 1) == (1, "")


def test_runs_do_not_mix_and_leave_nothing_behind(serve, redis, play):
    first, second = serve(run="first").client(), serve(run="second").client()
    assert first.append("a", play(2), 0) == second.append("a", play(2), 0) == [0, 1]
    assert ids(first.read(0, 10).episodes) == [0, 1]
    first.release(2, finished=True)
    assert first.append("a", play(1), 0) == [2]
    assert ids(second.read(0, 10).episodes) == [2, 3]
    assert {key.split(b":")[1] for key in redis.client.scan_iter()} == {b"second"}
    assert all(0 < redis.client.ttl(key) <= IDLE_SECONDS for key in redis.client.scan_iter())
