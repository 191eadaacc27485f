"""`demar status` and `demar health`."""

import json
import os
import socket
import tempfile
from contextlib import closing, suppress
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
from demar_proto.link import Link, Refused
from demar_proto.wire.coordinator_pb2 import Run

_NOBODY_LISTENS = ("Connection refused", "No such file or directory")


def local_clusters() -> list[str]:
    """The coordinators that this user's `demar train --actors` commands are running."""
    folders = Path(tempfile.gettempdir()).glob(f"{WORKSPACE_PREFIX}*")
    return [f"unix:{folder}/coordinator" for folder in folders if _is_our_live_cluster(folder)]


def _is_our_live_cluster(folder: Path) -> bool:
    """A power cut leaves the socket file behind."""
    with socket.socket(socket.AF_UNIX) as probe, suppress(OSError):
        probe.settimeout(1)
        return folder.lstat().st_uid == os.getuid() and probe.connect_ex(f"{folder}/coordinator") == 0
    return False


def address_of(path: Path) -> str:
    """Where the run in this folder is served. Another run may have taken over its last address."""
    note = ClusterNote.of(RunFolder(path))
    if not note.address:
        raise RunFolderError(f"No cluster has run in {path}.")
    try:
        is_served = note.run in ("", _describe(note.address).id)
    except Refused as refusal:
        if not any(sign in str(refusal) for sign in _NOBODY_LISTENS):
            raise
        is_served = False
    if not is_served:
        raise RunFolderError(f"No cluster is running in {path}. Its coordinator was last at {note.address}.")
    return note.address


def _link(service: str, address: str) -> Link:
    """A local cluster ignores the TLS variables, which may be set for another one."""
    access = Access.from_environment()
    is_local = is_socket_file(address) and Path(address).parent.name.startswith(WORKSPACE_PREFIX)
    return Link(service, address, Access() if is_local else access)


def _describe(address: str) -> Run:
    with closing(_link("coordinator", address)) as link:
        return CoordinatorClient(link).describe_once()


def status_of(address: str) -> str:
    run = _describe(address)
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
    table = [f"{name:<12} {text}" for name, text in lines.items()]
    return "\n".join(filter(None, [*table, run.warning]))


def check_health(address: str) -> None:
    with closing(_link("service", address)) as link:
        link.once(
            partial(health_pb2_grpc.HealthStub(link.channel).Check, health_pb2.HealthCheckRequest()), 5.0
        )
