"""`demar train --actors N`: Redis and every service as processes on this machine.

They talk over socket files in a private folder, so no port can clash and no other user can connect.
"""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import grpc
import numba

from demar.cluster.coordinator import SAVE_SECONDS
from demar.cluster.processes import Child, workspace
from demar.progress import Display
from demar.report import write_report
from demar.stopping import StopSignals
from demar.training import open_environment
from demar_coordinator.client import CoordinatorClient
from demar_coordinator.run_folder import RunFolder
from demar_core.errors import ClusterError, RunFolderError, error_named
from demar_core.settings import Settings
from demar_core.yaml_text import dump_settings
from demar_proto.access import Access
from demar_proto.link import Link, Refused
from demar_proto.wire.coordinator_pb2 import Run

_LOOK_SECONDS = 0.1
_CLOSE_SECONDS = 10.0  # for actors to close their environments, which may own simulators
_CLEAR_SECONDS = 20.0  # for the replay service to take the run's keys out of Redis


def train_locally(settings: Settings, folder: RunFolder, actors: int, progress: bool) -> None:
    display, signals = Display(settings, progress), StopSignals()
    start = _check(settings, folder, display)
    with (
        signals.installed(),
        workspace() as (home, group),
        _recording_failure(settings, folder),
        ExitStack() as stack,
    ):
        children: dict[str, Child] = {}
        for name, (command, environment) in _services(settings, folder, actors, home).items():
            children[name] = Child(name, command, environment, group, display.say)
            stack.callback(children[name].kill)
        players = [child for name, child in children.items() if name.startswith("actor")]
        stack.callback(_save_and_stop, children["coordinator"], players)
        link = stack.enter_context(closing(Link("coordinator", f"unix:{home}/coordinator", Access())))
        with display.following(*start, folder.path):
            run = _supervise(list(children.values()), CoordinatorClient(link), folder, display, signals)
        if settings.replay.redis_url:
            children["replay service"].wait(_CLEAR_SECONDS)
    if run.HasField("failure"):
        raise error_named(run.failure.kind, run.failure.message)


@contextmanager
def _recording_failure(settings: Settings, folder: RunFolder) -> Iterator[None]:
    """The coordinator knows nothing of a service that keeps failing: it is only told to stop."""
    try:
        yield
    except ClusterError as error:
        with suppress(RunFolderError, OSError), folder.claim(settings):
            coordinator = folder.coordinator(settings, folder.spec())
            if not coordinator.finished:
                folder.record_failure(error, coordinator.step)
                write_report(folder)
        raise


def _check(settings: Settings, folder: RunFolder, display: Display) -> tuple[int, int]:
    """Refuse what the services would, and compile their kernels once. Returns the step and rows so far."""
    if not (settings.replay.redis_url or shutil.which("redis-server")):
        raise ClusterError("--actors needs redis-server on the PATH. Install Redis, or set replay.redis_url.")
    with open_environment(settings) as env:
        from demar.cluster.preflight import cluster_learner

        display.starting()
        cluster_learner(env.spec, settings)
    with folder.claim(settings):
        coordinator = folder.coordinator(settings, env.spec)
        if folder.checkpoint.exists():
            folder.checkpoint.verify()
    return coordinator.step, len(coordinator.history)


def _services(
    settings: Settings, folder: RunFolder, actors: int, home: Path
) -> dict[str, tuple[list[str], dict[str, str]]]:
    """Each process's command and environment, by name."""
    config = home / "settings.yaml"
    config.write_text(dump_settings(settings), encoding="utf-8")
    ours = ("DEMAR_TOKEN", "DEMAR_TLS_", "DEMAR_REDIS_")
    plain = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    plain |= {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "DEMAR_QUIET": "1"}
    # numba keeps a semaphore, and Python warns as it clears that away after a service is killed.
    plain["PYTHONWARNINGS"] = ",".join(filter(None, (plain.get("PYTHONWARNINGS"), "ignore:resource_tracker")))
    to_redis = {"DEMAR_REDIS_URL": f"unix://{home}/redis"}
    if settings.replay.redis_url:
        to_redis = {
            name: value for name, value in os.environ.items() if name.startswith("DEMAR_REDIS_PASSWORD")
        }
        to_redis["DEMAR_REDIS_URL"] = settings.replay.redis_url

    demar = [sys.executable, "-P", "-m", "demar"]
    coordinator, replay = f"unix:{home}/coordinator", f"unix:{home}/replay"
    join = f"--coordinator={coordinator}"
    run = [f"--config={config}", f"--out={folder.path.absolute()}", "--", settings.task]
    cores = numba.config.NUMBA_NUM_THREADS
    # Whenever the learner is the limit, actors wait for permits and leave their cores to it.
    threads = settings.threads or min(8, max(2, cores // 2, cores - actors - 1))
    services = {
        "coordinator": (
            [*demar, "coordinator", f"--listen={coordinator}", f"--replay={replay}", *run],
            plain,
        ),
        "replay service": ([*demar, "replay", join, f"--listen={replay}"], plain | to_redis),
        "learner": ([*demar, "learner", join, f"--threads={threads}"], plain),
    }
    services |= {f"actor {number}": ([*demar, "actor", join], plain) for number in range(1, actors + 1)}
    if not settings.replay.redis_url:
        options = {"port": 0, "unixsocket": home / "redis", "dir": home, "logfile": home / "redis.log"}
        # The file outlasts only Redis itself. Without syncs, it has each write before the reply is sent.
        options |= {"save": "", "appendonly": "yes", "appendfsync": "no"}
        options |= {"rdbcompression": "no", "auto-aof-rewrite-min-size": "1gb"}  # episodes are short-lived
        words = [word for name, value in options.items() for word in (f"--{name}", str(value))]
        services["Redis server"] = (["redis-server", *words], plain)
    return services


def _supervise(
    children: list[Child],
    coordinator: CoordinatorClient,
    folder: RunFolder,
    display: Display,
    signals: StopSignals,
) -> Run:
    """Keep every service alive until the run has ended."""
    run, history = Run(), folder.read_metrics()
    while True:
        # Only an answer that comes after an exit tells a service that has died from one that is done.
        gone = [child for child in children if child.has_exited]
        try:
            before, run = run, coordinator.describe_once(1.0)
        except Refused as refusal:
            if refusal.code == grpc.StatusCode.DEADLINE_EXCEEDED:  # it may be writing the report
                gone = []
        else:
            if run.metrics_json != before.metrics_json:
                history = folder.read_metrics()
            display.update(run.step, history, run.warning)
            if run.ended:
                return run
            if run.step > before.step:
                for child in children:
                    child.note_progress()
        signals.check()
        for child in gone:
            child.revive()
        time.sleep(_LOOK_SECONDS)


def _save_and_stop(coordinator: Child, actors: list[Child]) -> None:
    deadline = time.monotonic() + _CLOSE_SECONDS
    for child in (coordinator, *actors):
        child.process.terminate()
    coordinator.wait(2 * SAVE_SECONDS)
    for actor in actors:
        actor.wait(max(0.0, deadline - time.monotonic()))
