"""The replay role in a cluster: the limiter and the Redis log, shared by concurrent calls."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_proto.episode_codec import BadEpisodes
from demar_proto.wire import replay_pb2 as wire
from demar_replay.limiter import Limiter
from demar_replay.log import Entry, Usage
from demar_replay.metrics import ReplayMetrics
from demar_replay.redis_connection import RedisFull, RedisTrouble
from demar_replay.redis_log import RedisLog
from demar_replay.validation import validate
from demar_replay.worker import Worker

PERMIT_HOLD, READ_HOLD, REFRESH_SECONDS = 1.0, 0.5, 0.5

_log = logging.getLogger("demar")


class ReplayService:
    address: str
    """Where it is served."""

    def __init__(
        self, log: RedisLog, worker: Worker, spec: TaskSpec, settings: Settings, metrics: ReplayMetrics
    ) -> None:
        """Only `worker` calls the log, so its calls happen in order and never block the event loop."""
        self._log, self._worker, self._metrics = log, worker, metrics
        self._spec, self._members = spec, settings.population.size
        self._limiter = Limiter(settings.replay.max_lag, settings.replay.max_bytes)
        self._usage = log.usage
        self._taken = self._usage.end
        self._lag = self._peak_lag = 0
        self._trouble, self._is_full = "", False
        self._turns: dict[str, asyncio.Event] = {}
        self._news = asyncio.Event()
        metrics.lag.set_function(lambda: self._lag)
        metrics.peak_lag.set_function(lambda: self._peak_lag)
        metrics.bytes.set_function(lambda: self._usage.size)
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        """Adopt new limits. Call it on the event loop."""
        self._limiter.max_lag, self._limiter.max_bytes = settings.replay.max_lag, settings.replay.max_bytes
        self._metrics.max_lag.set(settings.replay.max_lag)
        self._metrics.max_bytes.set(settings.replay.max_bytes)
        self._account()

    async def permit(self, actor: str, wanted: int) -> wire.Grant:
        if self._trouble:
            raise RedisTrouble(self._trouble)
        if not (granted := self._limiter.ask(actor, wanted)):
            turn = self._turns[actor] = asyncio.Event()
            try:
                await _hold(turn, PERMIT_HOLD)
            finally:
                self._turns.pop(actor, None)
            granted = self._limiter.ask(actor, wanted)
        self._account()
        return wire.Grant(episodes=granted, reason="" if granted else self._limiter.reason)

    def renew(self, actor: str) -> None:
        self._limiter.renew(actor)

    async def append(self, parcel: wire.Parcel) -> wire.Acknowledgement:
        actor, serial, packed = parcel.actor, parcel.serial, parcel.episodes

        def store() -> tuple[Entry, bool]:
            entry, is_new = self._log.append(
                actor, serial, validate(packed, self._spec, self._members), packed
            )
            if entry.serial != serial:
                raise BadEpisodes(f"serial is {serial}, and an actor of this name has sent {entry.serial}")
            return entry, is_new

        try:
            entry, _ = await self._on_log(store, lambda stored: self._count(*stored, parcel.last))
        except BadEpisodes as error:
            _log.warning("Refused episodes from %s: %s.", actor, error)
            self._metrics.rejected.inc()
            self._limiter.end(actor)
            self._account()
            raise
        granted = self._limiter.offer(actor, parcel.wanted) if parcel.last else 0
        self._account()
        return wire.Acknowledgement(first=entry.first, granted=granted)

    def _count(self, entry: Entry, is_new: bool, ends_round: bool) -> None:
        (self._metrics.episodes if is_new else self._metrics.duplicates).inc(entry.episodes)
        if is_new:
            self._is_full = False
            self._limiter.spend(entry.actor, entry.episodes)
        if ends_round:
            self._limiter.end(entry.actor)

    async def read(self, cursor: int, most: int) -> wire.Page:
        self._taken = cursor
        self._account()
        if self._usage.end <= cursor:
            self._news.clear()
            await _hold(self._news, READ_HOLD)
        parcels, end = await self._on_log(lambda: self._log.read(cursor, max(most, 1)))
        is_short = self._is_full or 2 * self._usage.size >= self._limiter.max_bytes
        would_free = self._usage.frees_from is not None and self._usage.frees_from <= end
        return wire.Page(
            parcels=[packed for _, packed in parcels],
            firsts=[entry.first for entry, _ in parcels],
            cursor=end,
            wants_checkpoint=is_short and would_free,
        )

    async def release(self, cursor: int, finished: bool) -> None:
        await self._on_log(lambda: self._log.release(cursor, finished))
        self._taken = max(self._taken, self._usage.end if finished else cursor)
        self._account()

    async def refresh(self) -> None:
        await self._on_log(self._log.refresh)
        if self._trouble:
            _log.warning("Redis is back.")
        self._set_trouble("")

    async def maintain(self) -> None:
        """Expire permits, and find out when Redis goes or comes back."""
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            self._limiter.expire()
            self._account()
            with suppress(RedisTrouble):
                await self.refresh()

    async def _on_log[T](self, work: Callable[[], T], then: Callable[[T], None] = lambda _: None) -> T:
        """`then` runs as the log's usage is adopted, so no round counts as both stored and in play."""

        def adopt(outcome: tuple[T, Usage]) -> T:
            result, self._usage = outcome
            then(result)
            self._account()
            return result

        try:
            return await self._worker.run(lambda: (work(), self._log.usage), adopt)
        except RedisFull as error:
            if not self._is_full:
                _log.warning("%s", error)
            self._is_full = True
            raise
        except RedisTrouble as error:
            self._set_trouble(str(error))
            raise

    def _set_trouble(self, trouble: str) -> None:
        if trouble and trouble != self._trouble:
            _log.warning("%s", trouble)
        self._trouble = trouble
        self._metrics.redis_up.set(not trouble)

    def _account(self) -> None:
        """After any change: update the limiter and the lag, and wake the calls that can go on."""
        limiter = self._limiter
        limiter.untaken, limiter.stored_bytes = max(0, self._usage.end - self._taken), self._usage.size
        self._lag = limiter.lag
        self._peak_lag = max(self._peak_lag, self._lag)
        if limiter.untaken:
            self._news.set()
        for actor in limiter.due():
            if actor in self._turns:
                self._turns[actor].set()


async def _hold(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
