"""A real replay service on a thread of the test's process, with a real Redis."""

import asyncio
import time
from contextlib import AsyncExitStack, ExitStack, closing
from itertools import count
from threading import Thread

import numpy as np
import pytest
from prometheus_client import CollectorRegistry

from demar_proto.access import Access
from demar_proto.link import Link
from demar_replay.client import ReplayClient
from demar_replay.server import serve_replay
from learning import REAL, make_settings, random_episode
from redis_server import RedisServer


class Replay:
    def __init__(self, loop, url, password="", run="run", spec=REAL, **limits):
        self._loop, self._redis, self._run, self._spec = loop, (url, password), run, spec
        self._settings = make_settings(2, replay=limits)
        self._serving, self._links, self.address = AsyncExitStack(), ExitStack(), "127.0.0.1:0"

    def start(self, cursor=0):
        self.registry = CollectorRegistry()
        context = serve_replay(
            self.address, Access(), self._run, self._spec, self._settings, cursor, *self._redis, self.registry
        )
        self.service = self._on_loop(self._serving.enter_async_context(context))
        self.address = self.service.address

    def stop(self):
        self._on_loop(self._serving.aclose())

    def close(self):
        self._links.close()
        self.stop()

    def configure(self, **limits):
        self._loop.call_soon_threadsafe(self.service.configure, make_settings(2, replay=limits))

    def link(self, check=None):
        """By default its calls fail the test after many attempts, rather than hang."""
        attempts = count()

        def be_patient():
            assert next(attempts) < 300

        link = Link("replay service", self.address, Access(), self._run, check or be_patient)
        return self._links.enter_context(closing(link))

    def client(self, link=None):
        return ReplayClient(link or self.link(), self._spec)

    def metric(self, name):
        return self.registry.get_sample_value(f"demar_replay_{name}")

    def await_metric(self, name, value):
        deadline = time.monotonic() + 30
        while self.metric(name) != value:
            assert time.monotonic() < deadline, f"{name} is {self.metric(name)}"
            time.sleep(0.01)

    def _on_loop(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(60)


@pytest.fixture(scope="session")
def loop():
    loop = asyncio.new_event_loop()
    thread = Thread(target=loop.run_forever, daemon=True)
    thread.start()
    yield loop
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def serve(loop, redis, monkeypatch):
    """Starts a service, with short waits."""
    for name in ("PERMIT_HOLD", "READ_HOLD", "REFRESH_SECONDS"):
        monkeypatch.setattr(f"demar_replay.service.{name}", 0.03)
    monkeypatch.setattr("demar_proto.link._PAUSE", 0.05)
    with ExitStack() as stack:

        def start(url=redis.url, **options):
            replay = stack.enter_context(closing(Replay(loop, url, **options)))
            replay.start()
            return replay

        yield start


@pytest.fixture
def play():
    """Makes episodes of unequal lengths, each with its own `id` outcome."""
    rng, ids = np.random.default_rng(0), count()

    def episodes(number, spec=REAL, steps=None):
        made = [
            random_episode(spec, steps or 1 + index % 5, rng, index % 2, terminated=index % 3 == 0)
            for index in range(number)
        ]
        for episode in made:
            episode.outcome["id"] = next(ids)
        return made

    return episodes
