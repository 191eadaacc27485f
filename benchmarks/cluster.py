"""Measures real local clusters: scaling with actors, a crowd on one coordinator, and memory over time."""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from demar.cluster.actor import ActorService
from demar.cluster.membership import membership
from demar.cluster.status import address_of
from demar_coordinator.client import CoordinatorClient, spec_of
from demar_core.episode import Episode
from demar_core.errors import DemarError
from demar_proto import link
from demar_proto.access import Access

SLEEPY = f"{Path(__file__).with_name('sleepy_env.py')}:Sleepy"
ROLES = ("coordinator", "replay", "learner", "actor")


class Cluster:
    def __init__(self, launcher: subprocess.Popen, address: str, client: CoordinatorClient) -> None:
        self.address, self.describe, self._launcher = address, client.describe, psutil.Process(launcher.pid)

    def processes(self) -> dict[str, psutil.Process]:
        """One of each kind."""
        found = {}
        for child in self._launcher.children():
            words = [*child.cmdline(), child.name()]
            found |= {role: child for role in (*ROLES, "redis-server") if role in words}
        return found

    def watch(self, actors: int, seconds: float) -> tuple[float, dict[str, float]]:
        """Steps a second once all actors play, as the slope of the step count, and each service's cores."""
        while (run := self.describe()).actors < actors or not run.updates:
            time.sleep(0.2)
        time.sleep(5)
        processes, samples = self.processes(), []
        for process in processes.values():
            process.cpu_percent()
        start = time.monotonic()
        while (now := time.monotonic() - start) < seconds:
            samples.append((now, self.describe().step))
            time.sleep(0.1)
        cores = {role: process.cpu_percent() / 100 for role, process in processes.items()}
        return np.polyfit(*np.array(samples).T, 1)[0], cores


@contextmanager
def training(task: str, actors: int, *settings: str) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "demar", "train", task, f"--actors={actors}", f"--out={out}"]
        with subprocess.Popen(
            [*command, "steps=1e12", "evaluation.every=1e12", *settings], stderr=subprocess.DEVNULL
        ) as launcher:
            try:
                address = ""
                while not address:
                    assert launcher.poll() is None, "the cluster did not start"
                    time.sleep(0.2)
                    with suppress(DemarError):
                        address = address_of(Path(out))
                with closing(link.Link("coordinator", address, Access())) as connection:
                    yield Cluster(launcher, address, CoordinatorClient(connection))
            finally:
                launcher.terminate()


def scaling(seconds: float) -> None:
    """On few cores, only the lower ratio leaves the learner room."""
    for ratio in (0.1, 1):
        print(
            f"actors  steps/s  of linear  updates per episode after warm-up (set to {ratio})  learner's cores"
        )
        single = None
        for actors in (1, 4, 16):
            with training(
                SLEEPY, actors, f"learner.updates_per_episode={ratio}", "replay.warmup=2", "env.workers=0"
            ) as cluster:
                (rate, cores), run = cluster.watch(actors, seconds), cluster.describe()
            single = single or rate
            print(
                f"{actors:6} {rate:8.0f} {rate / single / actors:10.1%}  "
                f"{run.updates / (run.episodes - 1):.3f}  {cores['learner']:.2f}",
                flush=True,
            )


class StandIn:
    """Takes a slow simulator's time over each round, and returns blank episodes."""

    def __init__(self, spec, seconds: float) -> None:
        rows, self._seconds = spec.episode_steps + 1, seconds
        self._episode = Episode(
            member=0,
            obs=np.zeros((rows, spec.views, spec.observation.size), np.float32),
            state=np.zeros((rows, spec.state.size), np.float32),
            legal=np.ones((rows, spec.agents, spec.actions), np.bool_),
            actions=np.zeros((rows - 1, spec.agents), np.int16),
            rewards=np.zeros(rows - 1, np.float32),
            terminated=False,
            outcome={},
        )

    def collect(self, assignment, episodes: int) -> list[Episode]:
        time.sleep(self._seconds * np.random.default_rng(assignment.seed).uniform(0.5, 1.5))
        return [self._episode] * episodes


def host_stand_ins(address: str, count: int, seconds: float) -> None:
    """The real actor service, on a thread and on connections of its own for each."""
    link._OPTIONS.append(("grpc.use_local_subchannel_pool", 1))

    def serve() -> None:
        with membership(address, None, None) as member:
            run = member.find_run()
            ActorService(member, StandIn(spec_of(run), seconds)).serve(run)

    threads = [threading.Thread(target=serve) for _ in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def crowd(seconds: float, stand_ins: int = 256, round_seconds: float = 4.0, hosts: int = 4) -> None:
    settings = ("learner.updates_per_episode=0.03", "replay.max_lag=8192", "actor.envs=8", "env.workers=0")
    with training(SLEEPY, 1, *settings) as cluster:
        arguments = (cluster.address, stand_ins // hosts, round_seconds)
        spawn = multiprocessing.get_context("spawn")
        workers = [spawn.Process(target=host_stand_ins, args=arguments, daemon=True) for _ in range(hosts)]
        for worker in workers:
            worker.start()
        rate, cores = cluster.watch(stand_ins + 1, seconds)
        connected = cluster.describe().actors
        for worker in workers:
            worker.kill()
    ideal = stand_ins * 8 * 25 / round_seconds + 100
    print(f"{connected} actors connected; {rate:,.0f} steps/s, {rate / ideal:.1%} of what they can play")
    print("cores: " + ", ".join(f"{role} {used:.2f}" for role, used in cores.items()))


def memory(_: float, capacity: int = 2000, window: int = 10, windows: int = 6) -> None:
    settings = (
        f"replay.capacity={capacity}",
        "learner.updates_per_episode=0.02",
        "checkpoint.every_seconds=2",
    )
    peaks: dict[str, list[int]] = defaultdict(lambda: [0] * windows)
    with training("mpe/simple_spread", 1, "actor.envs=32", *settings) as cluster:
        processes = cluster.processes()
        while (index := cluster.describe().episodes // (window * capacity)) < windows:
            for role, process in processes.items():
                peaks[role][index] = max(peaks[role][index], process.memory_info().rss)
            time.sleep(0.1)
    print(f"Peak resident MB while each further {window} times replay's capacity passed through")
    for role, values in peaks.items():
        print(f"{role:<13}" + "".join(f"{value / 1e6:7.0f}" for value in values))


def main() -> None:
    parts = {part.__name__: part for part in (scaling, crowd, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seconds", type=float, default=30, help="length of each timed window (default: 30)")
    args = parser.parse_args()
    parts[args.part](args.seconds)


if __name__ == "__main__":
    main()
