"""`demar status` and `demar health`."""

import json
import os
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

from grpc_health.v1 import health_pb2, health_pb2_grpc

from demar.cluster.processes import WORKSPACE_PREFIX
from demar.progress import describe
from demar_coordinator.client import CoordinatorClient, settings_of
from demar_coordinator.run_folder import RunFolder
from demar_coordinator.shared_run import ClusterNote
from demar_core.errors import RunFolderError
from demar_proto.access import Access
from demar_proto.addresses import is_socket_file
from demar_proto.link import Link


def local_clusters() -> list[str]:
    """The coordinators that this user's `demar train --actors` commands are running."""
    folders = Path(tempfile.gettempdir()).glob(f"{WORKSPACE_PREFIX}*")
    sockets = (folder / "coordinator" for folder in folders if folder.lstat().st_uid == os.getuid())
    return [f"unix:{socket}" for socket in sockets if socket.is_socket()]


def address_of(path: Path) -> str:
    if address := ClusterNote.of(RunFolder(path)).address:
        return address
    raise RunFolderError(f"No cluster has run in {path}.")


def _link(service: str, address: str) -> Link:
    """A local cluster ignores the TLS variables, which may be set for another one."""
    access = Access.from_environment()
    is_local = is_socket_file(address) and Path(address).parent.name.startswith(WORKSPACE_PREFIX)
    return Link(service, address, Access() if is_local else access)


def status_of(address: str) -> str:
    with closing(_link("coordinator", address)) as link:
        run = CoordinatorClient(link).describe_once()
    settings = settings_of(run)
    state = (run.failure.message or "finished") if run.ended else "training"
    waiting = f"waits for episodes {run.learner_waiting:.0%} of the time"
    lines = {
        "Run": f"{settings.task}, method {settings.method}, seed {settings.seed}: {state}",
        "Coordinator": address,
        "Steps": f"{run.step:,} of {settings.steps:,}; checkpoint at {run.checkpoint_step:,}",
        "Episodes": f"{run.episodes:,}, with {run.updates:,} updates",
        "Learner": waiting if run.has_learner else "not heard from",
        "Actors": str(run.actors),
        "Evaluation": describe(json.loads(run.metrics_json)) if run.metrics_json else "none yet",
    }
    return "\n".join(f"{name:<12} {text}" for name, text in lines.items())


def check_health(address: str) -> None:
    with closing(_link("service", address)) as link:
        link.once(
            partial(health_pb2_grpc.HealthStub(link.channel).Check, health_pb2.HealthCheckRequest()), 5.0
        )
