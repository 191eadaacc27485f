"""The replay service behind gRPC."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from functools import partial

import grpc
from prometheus_client import CollectorRegistry

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_proto.access import Access
from demar_proto.episode_codec import BadEpisodes
from demar_proto.serving import Context, serving
from demar_proto.wire import replay_pb2 as wire
from demar_proto.wire.replay_pb2_grpc import add_ReplayServicer_to_server
from demar_replay.allocator import keep_freed_memory
from demar_replay.metrics import ReplayMetrics
from demar_replay.redis_connection import RedisConnection, RedisTrouble, RedisUnreachable
from demar_replay.redis_log import RedisLog
from demar_replay.service import ReplayService
from demar_replay.worker import Worker

__all__ = ["ReplayService", "serve_replay"]


@asynccontextmanager
async def serve_replay(
    address: str,
    access: Access,
    run: str,
    spec: TaskSpec,
    settings: Settings,
    cursor: int,
    redis_url: str,
    redis_password: str,
    registry: CollectorRegistry,
) -> AsyncIterator[ReplayService]:
    """Serve while the block runs. Redis may be out of reach at first, but it may not refuse us."""
    keep_freed_memory()
    connection, metrics = RedisConnection(redis_url, redis_password), ReplayMetrics(registry)
    worker = Worker()
    service = ReplayService(RedisLog(connection, run, cursor), worker, spec, settings, metrics)
    maintenance = asyncio.create_task(service.maintain())
    try:
        with suppress(RedisUnreachable):
            await service.refresh()
        add_service = partial(add_ReplayServicer_to_server, _Servicer(service))
        async with serving(address, access, run, add_service) as service.address:
            yield service
    finally:
        maintenance.cancel()
        await worker.close()
        connection.close()


class _Servicer:
    def __init__(self, service: ReplayService) -> None:
        self._service = service

    async def Permit(self, request: wire.PermitRequest, context: Context) -> wire.Grant:
        return await _answer(self._service.permit(request.actor, request.wanted), context)

    async def Renew(self, request: wire.Renewal, context: Context) -> wire.Done:
        self._service.renew(request.actor)
        return wire.Done()

    async def Append(self, parcels: AsyncIterator[wire.Parcel], context: Context) -> None:
        async for parcel in parcels:
            await context.write(await _answer(self._service.append(parcel), context))

    async def Read(self, request: wire.ReadRequest, context: Context) -> wire.Page:
        return await _answer(self._service.read(request.cursor, request.most), context)

    async def Release(self, request: wire.ReleaseRequest, context: Context) -> wire.Done:
        await _answer(self._service.release(request.cursor, request.finished), context)
        return wire.Done()


async def _answer[T](work: Awaitable[T], context: Context) -> T:
    try:
        return await work
    except BadEpisodes as error:
        return await context.abort(grpc.StatusCode.INVALID_ARGUMENT, f"the episodes are malformed: {error}")
    except RedisTrouble as error:
        return await context.abort(grpc.StatusCode.UNAVAILABLE, str(error))
