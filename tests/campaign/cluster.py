"""The real service commands, each reached through a proxy, with the levers that break them."""

import os
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path

from campaign.proxy import Proxy
from clusters import Service, short_folder, until, words_of
from demar_coordinator.client import CoordinatorClient
from demar_proto.access import Access
from demar_proto.link import Link, Refused
from demar_proto.wire.coordinator_pb2 import Run
from redis_server import RedisServer
from small_runs import command

TASK = f"{Path(__file__).with_name('tagged.py')}:Tagged"
TOKEN = "token-of-the-campaign"
FROZEN_SECONDS = 12.0  # leases last ten


class Cluster:
    """Runs inside a `with` block. `folder` gets the run, the logs and the actors' ledgers."""

    def __init__(self, folder, settings):
        self.folder, self._settings, self._stack = folder, settings, ExitStack()
        self.services, self.actors, self.thaws = {}, [], {}
        self._numbers = count(1)

    def __enter__(self):
        with ExitStack() as self._stack:
            self._start(self._stack.enter_context(short_folder()))
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _start(self, sockets):
        enter = self._stack.enter_context
        self.allow(0)
        # Under `everysec`, a slow disk may put a write off until after its reply.
        self.redis = enter(RedisServer(sockets, unix=True, appendonly="yes", appendfsync="no"))
        paths = {name: sockets / f"{name.lower()}.sock" for name in ("coordinator", "replay", "Redis")}
        self.proxies = {name: enter(Proxy(path)) for name, path in paths.items()}
        coordinator, replay = f"unix:{paths['coordinator']}", f"unix:{paths['replay']}"
        self._join = f"--coordinator={self.proxies['coordinator'].address}"
        run = [TASK, f"--out={self.folder / 'run'}", *words_of(self._settings)]
        for name, words in {
            "coordinator": [*run, f"--listen={coordinator}", f"--replay={self.proxies['replay'].address}"],
            "replay": [self._join, f"--listen={replay}"],
            "learner": [self._join],
        }.items():
            self.services[name] = self._launch(name, command(name, *words))
        self._add_actor()
        self._add_actor()
        self._client = CoordinatorClient(enter(closing(Link("coordinator", coordinator, Access(TOKEN)))))

    def _launch(self, name, words):
        variables = {
            "DEMAR_TOKEN": TOKEN,
            "DEMAR_REDIS_URL": f"redis://{self.proxies['Redis'].address}",
            "CAMPAIGN_FOLDER": self.folder,
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parents[1]), *sys.path]),
        }
        return self._stack.enter_context(Service(words, self.folder / f"{name}.log", **variables))

    def _add_actor(self):
        words = [sys.executable, "-m", "campaign.watched_actor", "actor", self._join]
        self.actors.append(self._launch(f"actor-{next(self._numbers)}", words))

    def allow(self, episodes):
        draft = self.folder / "allowance.draft"
        draft.write_text(str(episodes))
        draft.replace(self.folder / "allowance")

    def describe(self):
        with suppress(Refused):
            return self._client.describe_once()
        return Run()

    def wait(self, condition, awaited, **patience):
        """Meanwhile thaws the actors whose time is up, and replaces those that are frozen for good."""

        def look():
            for actor in list(self.actors):
                if actor not in self.thaws and actor.is_frozen:
                    self.actors.remove(actor)
                    self._add_actor()
                elif actor in self.thaws and time.monotonic() > self.thaws[actor]:
                    actor.process.send_signal(signal.SIGCONT)
                    del self.thaws[actor]
            for service in self.running():
                if service.process.poll():
                    raise AssertionError(f"{service.log.stem} failed by itself:\n{service.output[-2000:]}")
            return condition()

        return until(look, awaited, **patience)

    def running(self):
        return [*self.services.values(), *self.actors]

    def working_actors(self):
        return [
            actor
            for actor in self.actors
            if (self.folder / f"ledger.{actor.process.pid}").exists()
            and not (actor in self.thaws or actor.is_frozen)
        ]

    def freeze(self, actor):
        self.thaws[actor] = time.monotonic() + FROZEN_SECONDS
        actor.process.send_signal(signal.SIGSTOP)

    def freeze_next_to(self, place):
        (self.folder / f"freeze-in-{place}.{time.monotonic_ns()}").touch()

    def await_save(self, seconds):
        """Whether it returns just as a checkpoint is being written."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if any((self.folder / "run/checkpoint").glob(".*.partial")):
                return True
            time.sleep(0.0005)
        return False

    def finish(self):
        """Wait for every service to end by itself. Only the coordinator's lingering is cut short."""
        coordinator, *others = self.running()
        self.wait(lambda: self.describe().ended, "the run's end")
        self.wait(
            lambda: all(s.process.poll() == 0 for s in others if s in self.running()), "services to end"
        )
        coordinator.process.terminate()
        self.wait(lambda: coordinator.process.poll() == 0, "the coordinator to end")
