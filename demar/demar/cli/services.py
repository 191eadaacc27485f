"""The commands that run, and look at, one service of a cluster."""

import logging
import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from demar.cli.arguments import Config, Explore, Method, Out, Task, Words, explicit_settings
from demar.cli.exits import without_tracebacks

app = Typer()

COORDINATOR, REPLAY = "127.0.0.1:7400", "127.0.0.1:7401"

_ADDRESS = "HOST:PORT"
_COORDINATOR = Option(
    "--coordinator", metavar=_ADDRESS, envvar="DEMAR_COORDINATOR", help="The coordinator's address."
)
_Coordinator = Annotated[str, _COORDINATOR]
_Listen = Annotated[
    str, Option(metavar=_ADDRESS, help="Where to listen. Beyond loopback it needs DEMAR_TOKEN.")
]
_Health = Annotated[str | None, Option(metavar=_ADDRESS, help="Where to answer gRPC health checks.")]
_Metrics = Annotated[str | None, Option(metavar=_ADDRESS, help="Where to serve Prometheus metrics.")]
_THREADS = Option(metavar="N", min=1, help="CPU threads.")


def _service() -> AbstractContextManager[None]:
    handler, log = logging.StreamHandler(), logging.getLogger("demar")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    log.addHandler(handler)
    log.setLevel(logging.WARNING if os.environ.get("DEMAR_QUIET") else logging.INFO)
    log.propagate = False
    return without_tracebacks()


@app.command()
def coordinator(
    task: Task,
    words: Words = None,
    method: Method = None,
    explore: Explore = None,
    config: Config = None,
    out: Out = None,
    listen: _Listen = COORDINATOR,
    replay: Annotated[
        str, Option(metavar=_ADDRESS, help="Where actors and the learner find replay.")
    ] = REPLAY,
    metrics: _Metrics = None,
) -> None:
    """Keep a cluster's population and run folder."""
    from demar.resolve import resolve

    with _service():
        settings = resolve(task, config, explicit_settings(method, explore, words))
        from demar.cluster.coordinator import run_coordinator
        from demar.training import folder_for

        run_coordinator(settings, folder_for(settings, out), listen, replay, metrics)


@app.command()
def replay(
    coordinator: _Coordinator = COORDINATOR, listen: _Listen = REPLAY, metrics: _Metrics = None
) -> None:
    """Keep a cluster's episodes in the Redis at DEMAR_REDIS_URL."""
    from demar.cluster.replay import run_replay

    with _service():
        run_replay(coordinator, listen, metrics)


@app.command()
def learner(
    coordinator: _Coordinator = COORDINATOR,
    listen: _Health = None,
    metrics: _Metrics = None,
    threads: Annotated[int | None, _THREADS] = None,
) -> None:
    """Train on a cluster's episodes."""
    from demar.cluster.learner import run_learner

    with _service():
        run_learner(coordinator, listen, metrics, threads)


@app.command()
def actor(
    coordinator: _Coordinator = COORDINATOR,
    listen: _Health = None,
    metrics: _Metrics = None,
    threads: Annotated[int, _THREADS] = 1,
) -> None:
    """Play episodes for a cluster. Actors may join and leave at any time."""
    from demar.cluster.actor import run_actor

    with _service():
        run_actor(coordinator, listen, metrics, threads)


@app.command()
def status(
    run: Annotated[
        Path | None, Argument(metavar="[DIR]", help="The run folder of a cluster on this machine.")
    ] = None,
    coordinator: Annotated[str | None, _COORDINATOR] = None,
) -> None:
    """Show a running cluster's state. By default, that of your local clusters, or of the one on port 7400."""
    from demar.cluster.status import address_of, local_clusters, status_of

    with without_tracebacks():
        addresses = [address_of(run)] if run else [coordinator] if coordinator else local_clusters()
        print("\n\n".join(map(status_of, addresses or [COORDINATOR])))


@app.command()
def health(address: Annotated[str, Argument(metavar=_ADDRESS)]) -> None:
    """Exit with 0 if the service at this address is serving."""
    from demar.cluster.status import check_health

    with without_tracebacks():
        check_health(address)
