"""`demar coordinator`: holds the run folder from the cluster's start to its report."""

import asyncio
import logging
from contextlib import ExitStack
from functools import partial

from prometheus_client import CollectorRegistry

from demar.progress import describe
from demar.report import write_report
from demar.stopping import StopSignals
from demar.trackers import Track, tracking
from demar.training import open_environment
from demar_coordinator.gauges import RunGauges
from demar_coordinator.run_folder import RunFolder, file_errors
from demar_coordinator.server import CoordinatorService
from demar_coordinator.shared_run import SharedRun
from demar_core.errors import SettingsError
from demar_core.families import check_cluster
from demar_core.settings import Settings
from demar_core.waiting import Wait
from demar_proto.access import Access
from demar_proto.addresses import check_address
from demar_proto.monitoring import exposing
from demar_proto.serving import check_exposure, serving
from demar_proto.wire.coordinator_pb2_grpc import add_CoordinatorServicer_to_server

log = logging.getLogger("demar")

SAVE_SECONDS = 20.0
"""How long a stopping coordinator waits for the learner's checkpoint."""
_LINGER_SECONDS = 15.0  # after the end, for services that are restarting and for a last scrape
_TICK = 0.1


def run_coordinator(
    settings: Settings, folder: RunFolder, listen: str, replay: str, metrics: str | None
) -> None:
    if settings.replay.redis_url:
        raise SettingsError("Only the replay service talks to Redis. Give it DEMAR_REDIS_URL instead.")
    check_cluster(settings)
    access, signals = Access.from_environment(), StopSignals()
    check_exposure(listen, access)
    check_address(replay)
    with open_environment(settings) as env:
        spec = env.spec
    with (
        exposing(metrics, access) as registry,
        file_errors(folder.path),
        folder.claim(settings),
        signals.installed(),
    ):
        service = CoordinatorService(SharedRun(folder, settings, spec), replay)
        asyncio.run(_coordinate(service, listen, access, registry, signals))
        run = service.run
        if run.failure:
            raise run.failure
        if not service.ended:
            _write_report(folder)
            log.info("Stopped. The same command resumes the run from step %s.", f"{run.saved_step:,}")
            signals.check()


async def _coordinate(
    service: CoordinatorService,
    listen: str,
    access: Access,
    registry: CollectorRegistry,
    signals: StopSignals,
) -> None:
    run, add_service = service.run, partial(add_CoordinatorServicer_to_server, service)
    with ExitStack() as trackers:
        async with serving(listen, access, run.id, add_service) as address:
            run.open(address)
            registry.register(RunGauges(run, service.roster))
            log.info("Coordinating %s in %s, on %s.", run.settings.task, run.folder.path, address)
            track = trackers.enter_context(tracking(run.settings, run.folder.path))
            await _follow(service, signals, track)
            if not run.over:
                await _await_checkpoint(service)
            if run.over:
                track(run.coordinator.history)
                trackers.close()
                await _end(service, signals)
        if not (service.ended or run.failure):
            run.rewind()
            track(run.coordinator.history)


async def _await_checkpoint(service: CoordinatorService) -> None:
    run = service.run
    run.stopping, step = True, run.coordinator.step
    await service.until(
        lambda: run.saved_step == run.coordinator.step or not service.has_learner, SAVE_SECONDS
    )
    if not run.over and run.saved_step < min(step, run.coordinator.step):
        log.warning(
            "The learner did not save in time. The checkpoint is from step %s.", f"{run.saved_step:,}"
        )


async def _end(service: CoordinatorService, signals: StopSignals) -> None:
    run = service.run
    _write_report(run.folder)
    service.end()
    log.info("%s Report: %s", run.failure or "Finished.", run.folder.report)
    for _ in range(round(_LINGER_SECONDS / _TICK)):
        if not signals.received:
            await asyncio.sleep(_TICK)


async def _follow(service: CoordinatorService, signals: StopSignals, track: Track) -> None:
    """Log each row of metrics, and whoever is missing, until the run is over or asked to stop."""
    run, wait = service.run, Wait()
    rows, warning = len(run.coordinator.history), ""
    while not (run.over or signals.received):
        await asyncio.sleep(_TICK)
        for row in run.coordinator.history[rows:]:
            log.info("%s", describe(row))
        if run.coordinator.warning not in ("", warning):
            log.warning("%s", run.coordinator.warning)
        rows, warning = len(run.coordinator.history), run.coordinator.warning
        track(run.coordinator.history)
        if not service.has_learner:
            wait.because("No learner has reported lately.")
        elif not service.roster.count():
            wait.because("No actor is connected.")
        else:
            wait = Wait()


def _write_report(folder: RunFolder) -> None:
    if folder.checkpoint.exists():
        write_report(folder)
