"""What every log must do, wherever it keeps its parcels."""

import subprocess
import sys
from contextlib import closing
from uuid import uuid4

import pytest

from demar_replay.log import Usage
from demar_replay.memory import MemoryLog
from demar_replay.redis_connection import RedisConnection
from demar_replay.redis_log import RedisLog
from redis_server import RedisServer


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), unix=True) as server:
        yield server


@pytest.fixture(params=["memory", "redis"])
def log(request, redis):
    """Of a run whose checkpoint holds 100 episodes."""
    with closing(RedisConnection(redis.url, "")) as connection:
        yield MemoryLog(100) if request.param == "memory" else RedisLog(connection, uuid4().hex, 100)


def append(log, actor, serial, parcel):
    """Each byte stands for an episode."""
    entry, is_new = log.append(actor, serial, len(parcel), parcel)
    return entry.first, is_new


def read(log, cursor, most=1000):
    parcels, end = log.read(cursor, most)
    return [(entry.first, parcel) for entry, parcel in parcels], end


def test_episodes_are_numbered_from_the_cursor_in_order_of_arrival(log):
    assert read(log, 100) == ([], 100)
    assert append(log, "a", 1, b"abc") == (100, True)
    assert append(log, "another actor", 1, b"de") == (103, True)
    assert append(log, "a", 2, b"f") == (105, True)
    assert read(log, 100) == ([(100, b"abc"), (103, b"de"), (105, b"f")], 106)
    assert log.usage == Usage(end=106, size=6, frees_from=103)


def test_a_read_takes_whole_parcels_and_deletes_none(log):
    for serial, parcel in enumerate([b"abc", b"de", b"f"]):
        append(log, "a", serial, parcel)
    assert read(log, 106) == ([], 106)
    assert read(log, 103) == read(log, 104) == ([(103, b"de"), (105, b"f")], 106)
    assert read(log, 100, most=1) == read(log, 100, most=3) == ([(100, b"abc")], 103)
    assert read(log, 100, most=4) == ([(100, b"abc"), (103, b"de")], 105)


def test_a_read_is_limited_in_size_but_never_to_nothing(log, monkeypatch):
    monkeypatch.setattr("demar_replay.log.PAGE_SIZE", 3)
    for serial, parcel in enumerate([b"abcd", b"ef", b"g", b"h"]):
        append(log, "a", serial, parcel)
    assert read(log, 100) == ([(100, b"abcd")], 104)
    assert read(log, 104) == ([(104, b"ef"), (106, b"g")], 107)


def test_a_resent_parcel_keeps_its_place_even_after_its_release(log):
    append(log, "a", 1, b"abc")
    append(log, "b", 1, b"d")
    assert append(log, "a", 1, b"abc") == (100, False)
    log.release(103)
    assert append(log, "a", 1, b"abc") == (100, False)
    assert read(log, 0) == ([(103, b"d")], 104)


def test_a_release_deletes_only_parcels_that_are_wholly_before_the_cursor(log):
    for serial in range(300):
        append(log, "a", serial, b"ab")
    log.release(699)
    assert read(log, 0) == ([(698, b"ab")], 700)
    assert log.usage == Usage(end=700, size=2, frees_from=700)
    log.release(700)
    assert log.usage == Usage(end=700, size=0, frees_from=None)


def test_numbers_never_fall_behind_a_cursor(log):
    append(log, "a", 1, b"ab")
    assert read(log, 200) == ([], 200)
    assert append(log, "a", 2, b"c") == (200, True)
    assert read(log, 102) == ([(200, b"c")], 201)
    log.release(10**14)
    assert append(log, "a", 3, b"d") == (10**14, True)
    assert read(log, 201) == ([(10**14, b"d")], 10**14 + 1)


def test_a_finished_log_keeps_nothing_until_a_learner_reads_on(log):
    append(log, "a", 1, b"abc")
    log.release(100, finished=True)
    assert append(log, "a", 2, b"de") == (103, True)
    assert log.usage == Usage(end=105, size=0, frees_from=None)
    assert read(log, 100) == ([], 105)
    append(log, "a", 3, b"f")
    assert read(log, 105) == ([(105, b"f")], 106)


def test_the_memory_log_needs_neither_grpc_nor_redis():
    code = "import sys, demar_replay.memory; assert not {'grpc', 'redis'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
