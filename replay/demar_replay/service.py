"""The replay role in a cluster: the limiter and the Redis log, shared by concurrent calls."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import TypeVar

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_proto.episode_codec import BadEpisodes
from demar_proto.wire import replay_pb2 as wire
from demar_replay.limiter import Limiter
from demar_replay.metrics import ReplayMetrics
from demar_replay.redis_connection import RedisFull, RedisTrouble
from demar_replay.redis_log import RedisLog
from demar_replay.validation import validate

T = TypeVar("T")

PERMIT_HOLD, READ_HOLD, REFRESH_SECONDS = 1.0, 0.5, 0.5

_log = logging.getLogger("demar")


class ReplayService:
    address: str
    """Where it is served."""

    def __init__(
        self,
        log: RedisLog,
        thread: Executor,
        spec: TaskSpec,
        settings: Settings,
        metrics: ReplayMetrics,
    ) -> None:
        """Only `thread` calls the log, so its calls happen in order and never block the event loop."""
        self._log, self._thread, self._metrics = log, thread, metrics
        self._spec, self._members = spec, settings.population.size
        self._limiter = Limiter(settings.replay.max_lag, settings.replay.max_bytes)
        self._usage = log.usage
        self._taken = self._usage.end
        self._peak_lag = 0
        self._trouble, self._is_full = "", False
        self._turns: dict[str, asyncio.Event] = {}
        self._news = asyncio.Event()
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
        try:
            # A caller that gives up must not come between storing a parcel and counting it.
            return await asyncio.shield(self._append(parcel))
        except BadEpisodes as error:
            _log.warning("Refused episodes from %s: %s.", parcel.actor, error)
            self._metrics.rejected.inc()
            self._limiter.end(parcel.actor)
            self._account()
            raise

    async def _append(self, parcel: wire.Parcel) -> wire.Acknowledgement:
        actor, serial, packed = parcel.actor, parcel.serial, parcel.episodes
        episodes = validate(packed, self._spec, self._members)
        entry, is_new = await self._on_log(lambda: self._log.append(actor, serial, episodes, packed))
        if entry.serial != serial:
            raise BadEpisodes(
                f"serial is {serial}, and an actor of this name has already sent {entry.serial}"
            )
        (self._metrics.episodes if is_new else self._metrics.duplicates).inc(episodes)
        if is_new:
            self._is_full = False
            self._limiter.spend(actor, episodes)
        if parcel.last:
            self._limiter.end(actor)
        self._account()
        granted = self._limiter.offer(actor, parcel.wanted) if parcel.last else 0
        self._account()
        return wire.Acknowledgement(first=entry.first, granted=granted)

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
        self._account()

    async def maintain(self) -> None:
        """Expire permits, and find out when Redis goes or comes back."""
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            self._limiter.expire()
            self._account()
            with suppress(RedisTrouble):
                await self.refresh()

    async def _on_log(self, work: Callable[[], T]) -> T:
        """Usage is copied with the result, so that no round counts as both stored and in play."""
        try:
            result, self._usage = await asyncio.get_running_loop().run_in_executor(
                self._thread, lambda: (work(), self._log.usage)
            )
        except RedisFull as error:
            if not self._is_full:
                _log.warning("%s", error)
            self._is_full = True
            raise
        except RedisTrouble as error:
            self._set_trouble(str(error))
            raise
        return result

    def _set_trouble(self, trouble: str) -> None:
        if trouble and trouble != self._trouble:
            _log.warning("%s", trouble)
        self._trouble = trouble
        self._metrics.redis_up.set(not trouble)

    def _account(self) -> None:
        """After any change: update the limiter and the gauges, and wake the calls that can go on."""
        limiter = self._limiter
        limiter.untaken, limiter.stored_bytes = max(0, self._usage.end - self._taken), self._usage.size
        self._peak_lag = max(self._peak_lag, lag := limiter.lag)
        self._metrics.lag.set(lag)
        self._metrics.peak_lag.set(self._peak_lag)
        self._metrics.bytes.set(self._usage.size)
        if limiter.untaken:
            self._news.set()
        for actor in limiter.due():
            if actor in self._turns:
                self._turns[actor].set()


async def _hold(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
