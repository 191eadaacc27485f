"""A client's connection to a service: calls with deadlines, repeated until the service is back."""

import time
from collections.abc import Callable
from typing import Any

import grpc

from demar_core.errors import ClusterError
from demar_core.waiting import Wait
from demar_proto.access import MAX_MESSAGE_BYTES, RUN_KEY, TOKEN_KEY, VERSION, VERSION_KEY, Access
from demar_proto.addresses import check_address

DEADLINE = 20.0
"""Seconds that an ordinary call may take."""

_PAUSE = 0.2
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.enable_http_proxy", 0),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),  # a restarted container may have a new address
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]
_CODES = grpc.StatusCode
_PASSING = (_CODES.UNAVAILABLE, _CODES.DEADLINE_EXCEEDED, _CODES.CANCELLED, _CODES.INTERNAL)
_TLS_CAUSES = {
    "WRONG_VERSION_NUMBER": "it does not use TLS. Give it a certificate, or unset DEMAR_TLS_CA here",
    "CERTIFICATE_VERIFY_FAILED": "its TLS certificate has expired, or DEMAR_TLS_CA does not vouch for it",
    "Hostname Verification": "its TLS certificate does not name the host in this address",
    "Failed to create security handshaker": "the file that DEMAR_TLS_CA names is not a PEM certificate",
}


class Refused(ClusterError):
    """A service understood a call and will not serve it."""

    def __init__(self, message: str, code: Any) -> None:
        super().__init__(message)
        self.code = code


class Link:
    def __init__(
        self,
        service: str,
        address: str,
        access: Access,
        run: str = "",
        check: Callable[[], None] = lambda: None,
    ) -> None:
        """`check` runs after each failed attempt, and raises to give the call up."""
        check_address(address)
        self._wait: Wait | None = None
        self.name, self.run, self.check = f"the {service} at {address}", run, check
        self._declared = ((TOKEN_KEY, access.bearer), (VERSION_KEY, VERSION))
        self._is_plain = access.authority is None
        if self._is_plain:
            self.channel = grpc.insecure_channel(address, _OPTIONS)
        else:
            self.channel = grpc.secure_channel(
                address, grpc.ssl_channel_credentials(access.authority), _OPTIONS
            )

    def call[T](self, attempt: Callable[..., T], deadline: float | None = DEADLINE) -> T:
        """Repeat `attempt(timeout=..., metadata=...)` until it gets through. It must be safe to repeat."""
        while True:
            try:
                result = self.once(attempt, deadline)
            except Refused as refusal:
                if refusal.code not in _PASSING:
                    raise
                wait = self._wait = self._wait or Wait()  # it outlasts calls that are given up
                wait.because(str(refusal))
            else:
                self._wait = None
                return result
            time.sleep(_PAUSE)
            self.check()

    def once[T](self, attempt: Callable[..., T], deadline: float | None = DEADLINE) -> T:
        metadata = (*self._declared, (RUN_KEY, self.run)) if self.run else self._declared
        try:
            return attempt(timeout=deadline, metadata=metadata)
        except grpc.RpcError as error:
            verdict = "No service from" if error.code() in _PASSING else "Refused by"
            raise Refused(
                f"{verdict} {self.name}: {self._cause(str(error.details()))}.", error.code()
            ) from None

    def _cause(self, details: str) -> str:
        """gRPC's account of a failure, but with TLS that does not match put in plain words."""
        if details.startswith("Method not found"):
            return "another kind of service listens there. Check the address"
        if not details.startswith("failed to connect"):
            return details.rstrip(".")
        if self._is_plain and any(
            sign in details for sign in ("Socket closed", "reset by peer", "Broken pipe")
        ):
            return "it hung up at once. If it uses TLS, set DEMAR_TLS_CA"
        return next((cause for sign, cause in _TLS_CAUSES.items() if sign in details), details.rstrip("."))

    def close(self) -> None:
        self.channel.close()
