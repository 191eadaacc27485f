"""Measures what one replay service takes, with Redis, actors and a reader as separate processes.

Actors take permits and append through the real client, as fast as they may. The reader decodes every
episode and releases when it is asked to. Redis keeps an append-only file, as it does in a cluster.
"""

import argparse
import asyncio
import multiprocessing
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import psutil
from prometheus_client import CollectorRegistry

from demar_core.episode import Episode
from demar_core.settings import Settings
from demar_core.task import Features, TaskSpec
from demar_proto.access import Access
from demar_proto.episode_codec import array_bytes
from demar_proto.link import Link
from demar_replay.client import ReplayClient
from demar_replay.server import serve_replay

WORKLOADS = {
    "particle": TaskSpec(3, 5, Features(18), Features(54), 25),
    "battle": TaskSpec(8, 13, Features(192), Features(192), 63),
}
SETTINGS = Settings(task="benchmark")
SPAWN = multiprocessing.get_context("spawn")
RUN = "benchmark"


def random_episode(spec: TaskSpec, rng: np.random.Generator) -> Episode:
    steps = spec.episode_steps
    return Episode(
        member=0,
        obs=rng.standard_normal((steps + 1, spec.agents, spec.observation.size), np.float32),
        state=rng.standard_normal((steps + 1, spec.state.size), np.float32),
        legal=np.ones((steps + 1, spec.agents, spec.actions), np.bool_),
        actions=rng.integers(spec.actions, size=(steps, spec.agents), dtype=np.int16),
        rewards=rng.standard_normal(steps, np.float32),
        terminated=False,
        outcome={"success": 0.0},
    )


def serve(spec: TaskSpec, redis_url: str, addresses: Any) -> None:
    async def main() -> None:
        async with serve_replay(
            "127.0.0.1:0", Access(), RUN, spec, SETTINGS, 0, redis_url, "", CollectorRegistry()
        ) as service:
            addresses.put(service.address)
            await asyncio.Event().wait()

    asyncio.run(main())


def act(spec: TaskSpec, address: str, name: str, round_size: int) -> None:
    client, rng = ReplayClient(Link("replay", address, Access(), RUN), spec), np.random.default_rng(0)
    episodes = [random_episode(spec, rng) for _ in range(round_size)]
    while True:
        if granted := client.permit(name, round_size)[0]:
            client.append(name, episodes[:granted], 0)


def follow(spec: TaskSpec, address: str, cursor: Any) -> None:
    client = ReplayClient(Link("replay", address, Access(), RUN), spec)
    while True:
        delivery = client.read(cursor.value, SETTINGS.replay.max_lag // 2)
        cursor.value = delivery.cursor
        if delivery.wants_checkpoint:
            client.release(delivery.cursor)


@contextmanager
def running(target: Callable[..., None], *arguments: Any) -> Iterator[psutil.Process]:
    process = SPAWN.Process(target=target, args=arguments)
    process.start()
    try:
        yield psutil.Process(process.pid)
    finally:
        process.kill()
        process.join()


@contextmanager
def running_redis(persists: bool) -> Iterator[tuple[psutil.Process, str]]:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--port", "0", "--unixsocket", f"{folder}/redis.sock", "--dir", folder, "--save", ""]
        options += ["--appendonly", "yes" if persists else "no", "--appendfsync", "everysec"]
        # By default Redis would keep compressing episodes that are about to be released.
        options += ["--rdbcompression", "no", "--auto-aof-rewrite-min-size", "1gb"]
        process = psutil.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)
        try:
            yield process, f"unix://{folder}/redis.sock"
        finally:
            process.suspend()  # so that it starts no rewrite of its file while we end the current one
            for each in (*process.children(), process):
                each.kill()
            process.wait()


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """With that of their finished children, as which Redis rewrites its file."""
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def measure(spec: TaskSpec, actors: int, round_size: int, seconds: float, persists: bool) -> None:
    addresses, cursor = SPAWN.Queue(), SPAWN.Value("q", 0, lock=False)
    with ExitStack() as stack:
        redis, redis_url = stack.enter_context(running_redis(persists))
        service = stack.enter_context(running(serve, spec, redis_url, addresses))
        address = addresses.get(timeout=60)
        parts = {
            "service": [service],
            "Redis": [redis],
            "actors": [
                stack.enter_context(running(act, spec, address, f"actor-{number}", round_size))
                for number in range(actors)
            ],
            "reader": [stack.enter_context(running(follow, spec, address, cursor))],
        }

        def sample() -> np.ndarray:
            return np.array([time.perf_counter(), cursor.value, *map(cpu_seconds, parts.values())])

        while cursor.value < 4 * SETTINGS.replay.max_lag:  # warming up
            time.sleep(0.1)
        start = sample()
        time.sleep(seconds)
        elapsed, episodes, *used = sample() - start

    steps = episodes * spec.episode_steps
    megabytes = episodes * array_bytes(random_episode(spec, np.random.default_rng(0))) / 1e6
    cores = sum(used) / elapsed
    print(f"  {steps / elapsed:,.0f} steps/s, {megabytes / elapsed:.0f} MB/s, {cores:.2f} cores busy")
    for name, cpu in zip([*parts, "all"], [*used, sum(used)], strict=True):
        print(f"  {name:<8}{1e6 * cpu / steps:8.2f} us of CPU per step{1e3 * cpu / megabytes:8.2f} ms per MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, help="only this one")
    parser.add_argument("--seconds", type=float, default=15, help="timed seconds for each (default: 15)")
    parser.add_argument("--actors", type=int, default=4, help="actor processes (default: 4)")
    parser.add_argument("--round", type=int, default=SETTINGS.actor.envs, help="episodes (default: 8)")
    parser.add_argument("--no-file", action="store_true", help="run Redis without its append-only file")
    args = parser.parse_args()
    for name in [args.workload] if args.workload else WORKLOADS:
        print(name)
        measure(WORKLOADS[name], args.actors, args.round, args.seconds, not args.no_file)


if __name__ == "__main__":
    main()
