"""Lost replies, restarts, and a Redis that is full, away or unfit."""

import asyncio
import signal
import traceback
from contextlib import closing
from threading import Event

import grpc
import pytest
from prometheus_client import generate_latest

from demar_core.errors import ClusterError
from demar_proto.link import Refused
from demar_replay.redis_connection import _OPTIONS, RedisConnection, RedisUnreachable
from demar_replay.redis_log import RedisLog
from demar_replay.worker import Worker
from redis_server import RedisServer

SECRET = "opensesame"


def stored(client, cursor=0):
    return [episode.outcome["id"] for episode in client.read(cursor, 1000).episodes]


def after_first_reply(link, action):
    """Loses the link's next reply, and does `action` before the call is repeated."""

    def once(*arguments):
        del link.once
        link.once(*arguments)
        action()
        raise Refused("The reply was lost.", grpc.StatusCode.UNAVAILABLE)

    link.once = once


def impatient(replay):
    """A client whose calls fail with the first reason to wait."""
    link = replay.link()
    link.call = link.once
    return replay.client(link)


@pytest.mark.parametrize("restart", [False, True])
def test_a_resent_round_is_stored_once(serve, play, restart):
    replay = serve()
    link = replay.link()
    client = replay.client(link)

    def meanwhile():
        replay.client().append("b", play(1), 0)
        if restart:
            replay.stop()
            replay.start()

    after_first_reply(link, meanwhile)
    assert client.append("a", play(2), 0) == [0, 1]
    assert stored(client) == [0, 1, 2]
    assert replay.metric("duplicates_total") == 2


def test_a_lost_redis_reply_stores_a_round_once(serve, play, monkeypatch):
    call, lost = RedisConnection.call, []

    def lose_first_append(connection, *commands):
        reply = call(connection, *commands)
        if len(commands) > 1 and not lost:
            lost.append(reply)
            raise RedisUnreachable("The reply was lost.")
        return reply

    monkeypatch.setattr(RedisConnection, "call", lose_first_append)
    client = serve().client()
    assert client.append("a", play(2), 0) == [0, 1]
    assert lost and stored(client) == [0, 1]


def test_a_write_that_a_frozen_redis_makes_late_is_not_repeated(redis, monkeypatch):
    monkeypatch.setitem(_OPTIONS, "socket_timeout", 1)
    with closing(RedisConnection(redis.url, "")) as connection:
        log = RedisLog(connection, "run")
        log.refresh()
        redis.process.send_signal(signal.SIGSTOP)
        with pytest.raises(RedisUnreachable):
            log.append("a", 1, 3, b"abc")
        redis.process.send_signal(signal.SIGCONT)
        log.refresh()
        log.append("b", 1, 2, b"de")
        log.append("a", 1, 3, b"abc")
        parcels, end = log.read(0, 10)
    assert (sorted(parcel for _, parcel in parcels), end) == ([b"abc", b"de"], 5)


def test_a_parcel_resent_after_a_restart_and_its_release_takes_no_space(redis):
    with closing(RedisConnection(redis.url, "")) as connection:
        RedisLog(connection, "run").append("a", 1, 3, b"abc")
        log = RedisLog(connection, "run", cursor=3)
        log.refresh()
        entry, is_new = log.append("a", 1, 3, b"abc")
    assert (entry.first, is_new, log.usage.size) == (0, False, 0)
    assert not redis.client.exists("demar:run:parcels")


def test_a_parcel_that_was_read_is_not_stored_again_when_redis_forgets_it(redis):
    with closing(RedisConnection(redis.url, "")) as connection:
        RedisLog(connection, "run").append("a", 1, 3, b"abc")
        log = RedisLog(connection, "run")
        [(entry, _)], _ = log.read(0, 10)
        redis.client.flushall()
        assert log.append("a", 1, 3, b"abc") == (entry, False)
        assert log.append("a", 2, 1, b"d")[0].first == 3


def test_a_refresh_puts_off_expiry(redis):
    with closing(RedisConnection(redis.url, "")) as connection:
        log = RedisLog(connection, "run")
        log.append("a", 1, 3, b"abc")
        for key in (keys := redis.client.keys()):
            redis.client.expire(key, 1000)
        log.refresh()
    assert min(map(redis.client.ttl, keys)) > 1000


def test_work_is_counted_even_if_its_caller_gives_up(loop):
    async def give_up():
        worker, may_finish, counted = Worker(), Event(), []
        worker.run(may_finish.wait, counted.append).cancel()
        may_finish.set()
        await worker.run(lambda: "next", counted.append)
        await worker.close()
        return counted

    assert asyncio.run_coroutine_threadsafe(give_up(), loop).result(30) == [True, "next"]


def test_a_restarted_service_finds_what_no_checkpoint_holds(serve, play, tmp_path):
    with RedisServer(tmp_path / "durable", appendonly="yes", appendfsync="always") as redis:
        replay = serve(redis.url)
        client = replay.client()
        for _ in range(3):
            client.append("a", play(2), 0)
        replay.stop()
        redis.restart()
        replay.start(cursor=2)
        assert replay.metric("lag_episodes") == 4
        assert client.append("a", play(1), 0) == [6]
        assert stored(client) == [2, 3, 4, 5, 6]


def test_numbers_go_on_when_redis_loses_everything(serve, redis, play, caplog):
    replay = serve(max_lag=4)
    link = replay.link()
    client = replay.client(link)
    after_first_reply(link, redis.restart)
    assert client.append("a", play(4), 0) == [0, 1, 2, 3]
    delivery = client.read(0, 10)
    assert (delivery.episodes, delivery.cursor) == ([], 4)
    client.read(4, 10)
    assert client.permit("a", 4) == (4, "")
    assert client.append("a", play(2), 0) == [4, 5]
    assert stored(client) == [4, 5]
    assert "Cannot reach Redis" in caplog.text and "Redis is back" in caplog.text


def test_it_starts_without_redis_and_says_why_it_cannot_serve(serve, play, tmp_path, caplog):
    redis = RedisServer(tmp_path / "late", password=SECRET)
    replay = serve(f"redis://:{SECRET}@127.0.0.1:{redis.port}")
    client = impatient(replay)
    for call in (
        lambda: client.permit("a", 1),
        lambda: client.append("a", play(1), 0),
        lambda: stored(client),
    ):
        with pytest.raises(Refused, match=f"Cannot reach Redis at 127.0.0.1:{redis.port}") as refusal:
            call()
        assert refusal.value.code == grpc.StatusCode.UNAVAILABLE
        assert SECRET not in str(refusal.value)
    client.renew("a")
    assert replay.metric("redis_up") == 0
    with redis:
        assert replay.client().append("a", play(1), 0) == [0]
        assert replay.metric("redis_up") == 1
    assert "Cannot reach Redis" in caplog.text
    assert SECRET not in caplog.text + generate_latest(replay.registry).decode()


def test_a_full_redis_asks_for_a_checkpoint_that_heals_it(serve, redis, play, caplog):
    replay = serve()
    client, episodes = impatient(replay), play(1, steps=1000)
    client.append("a", episodes, 0)
    redis.client.config_set("maxmemory", redis.client.info("memory")["used_memory"] + (2 << 20))
    numbers = [0]
    with pytest.raises(Refused, match="is out of memory") as refusal:
        for _ in range(100):
            numbers += client.append("a", episodes, 0)
    assert refusal.value.code == grpc.StatusCode.UNAVAILABLE
    assert "is out of memory" in caplog.text

    redis.client.config_set("maxmemory", 1)  # as if others had filled it
    delivery = client.read(0, 1000)
    assert delivery.wants_checkpoint and len(delivery.episodes) == delivery.cursor == len(numbers)
    client.release(delivery.cursor)
    assert not client.read(delivery.cursor, 1000).wants_checkpoint  # another would free nothing
    redis.client.config_set("maxmemory", 0)
    assert client.append("a", episodes, 0) == [len(numbers)]
    assert not client.read(delivery.cursor, 1000).wants_checkpoint


@pytest.mark.parametrize("policy", ["allkeys-lru", "volatile-ttl"])
def test_a_redis_that_may_evict_is_refused(serve, redis, policy):
    running = serve()
    redis.client.config_set("maxmemory-policy", policy)
    with pytest.raises(ClusterError, match=f"maxmemory-policy {policy}"):
        serve()
    running.await_metric("redis_up", 0)


def test_the_password_is_checked_at_the_start(serve, tmp_path):
    with RedisServer(tmp_path / "locked", password=SECRET) as redis:
        assert serve(redis.url, password=SECRET).metric("redis_up") == 1
        for password in ("", "wrong" + SECRET):
            with pytest.raises(ClusterError, match=r"The password for Redis at 127\.0\.0\.1"):
                serve(redis.url, password=password)


@pytest.mark.parametrize(
    "url",
    [
        f"{SECRET}@127.0.0.1",
        f"http://:{SECRET}@127.0.0.1",
        f"redis://:{SECRET}/more@127.0.0.1",
        f"redis://:part@{SECRET}#more@127.0.0.1",
        f"redis://127.0.0.1?pasword={SECRET}",
        "redis://",
        "unix://",
    ],
)
def test_a_bad_url_is_refused_without_being_repeated(url):
    with pytest.raises(ClusterError, match="The Redis URL is not valid") as error:
        RedisConnection(url, "")
    assert SECRET not in "".join(traceback.format_exception(error.value))
