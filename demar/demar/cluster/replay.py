"""`demar replay`: serves the run's log for as long as the coordinator has the run."""

import asyncio

from demar.cluster.membership import Membership, log, membership
from demar_coordinator.client import settings_of, spec_of
from demar_proto.access import secret
from demar_proto.serving import check_exposure
from demar_proto.wire.coordinator_pb2 import Run
from demar_replay.redis_connection import RedisTrouble
from demar_replay.server import serve_replay

_LOCAL_REDIS = "redis://127.0.0.1:6379"
_LOOK_SECONDS = 0.5


def run_replay(coordinator: str, listen: str, metrics: str | None) -> None:
    with membership(coordinator, None, metrics) as member:
        check_exposure(listen, member.access)
        # A run that has already ended may have left its keys.
        asyncio.run(_serve(member, member.coordinator.describe(), listen))


async def _serve(member: Membership, run: Run, listen: str) -> None:
    redis = secret("DEMAR_REDIS_URL") or _LOCAL_REDIS, secret("DEMAR_REDIS_PASSWORD")
    async with serve_replay(
        listen, member.access, run.id, spec_of(run), settings_of(run), run.cursor, *redis, member.registry
    ) as service:
        log.info("Serving replay on %s.", service.address)
        while not run.ended:
            await asyncio.sleep(_LOOK_SECONDS)
            member.signals.check()
            run = await asyncio.to_thread(member.coordinator.describe)
            service.configure(settings_of(run))
        if not run.HasField("failure"):  # a run that failed may resume, and then needs its episodes
            try:
                await service.release(run.cursor, finished=True)
            except RedisTrouble as error:
                log.warning("The run's keys are left to expire. %s", error)
