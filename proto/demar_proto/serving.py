"""gRPC servers: on loopback unless there is a token, with health checks, and only for their own run."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from hmac import compare_digest
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2_grpc

from demar_core.errors import ClusterError
from demar_proto.access import MAX_MESSAGE_BYTES, RUN_KEY, TOKEN_KEY, VERSION, VERSION_KEY, Access
from demar_proto.addresses import is_loopback, with_port

Context = Any
"""The context of one call to an asyncio server."""

_UNWIND_SECONDS = 3.0
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.so_reuseport", 0),  # or a second server would share a used port silently
    ("grpc.http2.min_ping_interval_without_data_ms", 1000),
    ("grpc.keepalive_time_ms", 30_000),  # frees the streams of peers that have vanished
]


@asynccontextmanager
async def serving(
    address: str, access: Access, run: str, add_service: Callable[[Any], None]
) -> AsyncIterator[str]:
    """Serve while the block runs. Yields the address, with the port that was chosen in place of 0."""
    server = grpc.aio.server(options=_OPTIONS, interceptors=[_Guard(access, run)])
    health_pb2_grpc.add_HealthServicer_to_server(health.aio.HealthServicer(), server)
    add_service(server)
    bound = _bind(server, address, access)
    await server.start()
    others = asyncio.all_tasks()
    try:
        yield bound
    finally:
        await server.stop(grace=1)
        # gRPC prints a traceback for each call that is still unwinding when the event loop closes.
        if calls := asyncio.all_tasks() - others - {asyncio.current_task()}:
            await asyncio.wait(calls, timeout=_UNWIND_SECONDS)


@contextmanager
def serving_health(address: str, access: Access) -> Iterator[str]:
    """Health checks alone, for a service that only makes calls."""
    server = grpc.server(ThreadPoolExecutor(2), options=_OPTIONS)
    health_pb2_grpc.add_HealthServicer_to_server(health.HealthServicer(), server)
    bound = _bind(server, address, access)
    server.start()
    try:
        yield bound
    finally:
        server.stop(grace=None).wait()


def check_exposure(address: str, access: Access) -> None:
    if not (is_loopback(address) or access.token):
        raise ClusterError(
            f"Other machines can reach {address}, so listening there needs a token. "
            "Give every service the same DEMAR_TOKEN or DEMAR_TOKEN_FILE."
        )


def _bind(server: Any, address: str, access: Access) -> str:
    check_exposure(address, access)
    try:
        if access.certificate is None:
            return with_port(address, server.add_insecure_port(address))
        credentials = grpc.ssl_server_credentials([(access.key, access.certificate)])
        return with_port(address, server.add_secure_port(address, credentials))
    except RuntimeError:
        also = ", or DEMAR_TLS_CERT and DEMAR_TLS_KEY are not a PEM pair" if access.certificate else ""
        raise ClusterError(
            f"Cannot listen on {address}: the port is in use, or the host is not this machine{also}."
        ) from None


class _Guard(grpc.aio.ServerInterceptor):  # type: ignore[misc]
    """Refuses a call before its messages are read. Health checks are open, since probes have no token."""

    def __init__(self, access: Access, run: str) -> None:
        self._bearer, self._run = access.token and access.bearer, run

    async def intercept_service(self, continuation: Any, call: Any) -> Any:
        refusal = self._refusal(dict(call.invocation_metadata))
        if refusal is None or call.method.startswith("/grpc.health."):
            return await continuation(call)

        async def refuse(_: Any, context: Context) -> None:
            await context.abort(*refusal)

        return grpc.stream_stream_rpc_method_handler(refuse)

    def _refusal(self, declared: dict[str, str]) -> tuple[Any, str] | None:
        if self._bearer and not compare_digest(declared.get(TOKEN_KEY, "").encode(), self._bearer.encode()):
            return grpc.StatusCode.UNAUTHENTICATED, "the token is wrong or missing. Check DEMAR_TOKEN"
        if declared.get(VERSION_KEY) != VERSION:
            versions = f"it runs demar {VERSION}, and the caller runs {declared.get(VERSION_KEY)}"
            return grpc.StatusCode.FAILED_PRECONDITION, f"{versions}. Install one version everywhere"
        if declared.get(RUN_KEY, self._run) != self._run:
            runs = f"it serves run {self._run}, and the caller belongs to another run, {declared[RUN_KEY]}"
            return grpc.StatusCode.FAILED_PRECONDITION, runs
        return None
