"""A service's Prometheus endpoint."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hmac import compare_digest
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server

from demar_core.errors import ClusterError
from demar_proto.access import Access
from demar_proto.addresses import split_address
from demar_proto.serving import check_exposure


@contextmanager
def exposing(address: str | None, access: Access) -> Iterator[CollectorRegistry]:
    """A registry, served at `address` if there is one. Where there is a token, scrapes must bear it."""
    registry = CollectorRegistry()
    if address is None:
        yield registry
        return
    check_exposure(address, access)
    ProcessCollector(registry=registry)
    host, port = split_address(address)
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise ClusterError(f"Cannot serve metrics on {address}: {error.strerror}.") from None
    if access.token:
        server.set_app(_guarded(server.get_app(), b"Bearer " + os.fsencode(access.token)))
    try:
        yield registry
    finally:
        server.shutdown()
        server.server_close()


def _guarded(app: Any, expected: bytes) -> Any:
    def guarded(request: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if compare_digest(request.get("HTTP_AUTHORIZATION", "").encode("latin-1"), expected):
            return app(request, start_response)
        start_response("401 Unauthorized", [("WWW-Authenticate", "Bearer")])
        return [b"Send the cluster's token as a bearer token.\n"]

    return guarded
