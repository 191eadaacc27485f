"""An actor's end of the coordinator's stream: the newest orders, kept up to date in the background."""

import threading
from contextlib import suppress
from queue import SimpleQueue
from time import monotonic
from typing import Any, Self

from demar_coordinator.client import CoordinatorClient
from demar_core.errors import DemarError
from demar_proto.link import DEADLINE
from demar_proto.wire import coordinator_pb2 as wire

_STREAM_SECONDS = 10.0  # streams are renewed, so that each can have a deadline
_LONGEST_PAUSE = 2.0


class RunEnded(Exception):
    """There is nothing left to do."""


class Feed:
    def __init__(self, coordinator: CoordinatorClient, actor: str) -> None:
        self.publication: wire.Publication | None = None
        self.evaluation: wire.Evaluation | None = None
        """To be played next."""
        self.collected = False
        self._coordinator, self._actor = coordinator, actor
        self._ending: Exception | None = None
        self._news, self._hurry = threading.Event(), threading.Event()
        self._round_ended, self._round_seconds = monotonic(), 0.0
        self._thread = threading.Thread(target=self._follow, daemon=True)

    def __enter__(self) -> Self:
        self._coordinator.link.check = self.check
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ending = self._ending or RunEnded()
        self._hurry.set()
        self._thread.join(_LONGEST_PAUSE)

    def check(self) -> None:
        """Raise if the run has ended or the coordinator has refused this actor."""
        if self._ending:
            raise self._ending

    def wait(self) -> None:
        """Until the next orders, or for a second."""
        self._news.wait(1)
        self._news.clear()

    def evaluated(self) -> None:
        """Call once the result is submitted."""
        self.evaluation = None
        self._hurry.set()

    def round_ended(self) -> None:
        """Asks for the newest weights now. Otherwise they are asked for about four times a round."""
        now = monotonic()
        self._round_ended, self._round_seconds = now, now - self._round_ended
        self._hurry.set()

    def _follow(self) -> None:
        with suppress(RunEnded):
            try:
                while True:
                    self._coordinator.link.call(self._stream, _STREAM_SECONDS + DEADLINE)
            except DemarError as error:
                self._ending = error
        self._news.set()

    def _stream(self, **call: Any) -> None:
        presences: SimpleQueue[wire.Presence | None] = SimpleQueue()
        renew_at = monotonic() + _STREAM_SECONDS
        stream = self._coordinator.stub.Follow(iter(presences.get, None), **call)
        try:
            presences.put(self._presence())
            for orders in stream:
                self._take(orders)
                self._hurry.wait(
                    min(_LONGEST_PAUSE, max(self._round_seconds, monotonic() - self._round_ended) / 4)
                )
                self._hurry.clear()
                self.check()
                presences.put(self._presence() if monotonic() < renew_at else None)
        finally:
            stream.cancel()
            presences.put(None)

    def _presence(self) -> wire.Presence:
        evaluation = self.evaluation
        return wire.Presence(
            actor=self._actor,
            version=self.publication.version if self.publication else None,
            evaluating=evaluation.step if evaluation else 0,
        )

    def _take(self, orders: wire.Orders) -> None:
        if orders.HasField("publication"):
            self.publication = orders.publication
        if orders.HasField("evaluation"):
            self.evaluation = orders.evaluation
        if orders.ended:
            self._ending = RunEnded()
        self.collected = orders.collected
        self._news.set()
        self.check()
