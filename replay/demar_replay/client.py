"""Replay as actors and the learner call it. Calls block, and are repeated until the link gives up."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from queue import SimpleQueue
from time import monotonic, time_ns
from typing import Any, NamedTuple

from demar_core.episode import Episode
from demar_core.task import TaskSpec
from demar_proto.episode_codec import (
    MAX_PACKED_BYTES,
    BadEpisodes,
    array_bytes,
    decode_episodes,
    encode_episodes,
)
from demar_proto.link import Link, Refused
from demar_proto.wire import replay_pb2 as wire
from demar_proto.wire.replay_pb2_grpc import ReplayStub

PARCEL_BYTES = 4 << 20
"""A larger round is split, so that no message holds the service up for long."""

_RENEW_DEADLINE = 1.0
_OFFER_SECONDS = 1.0  # an older offer may be close to expiry, so the service is asked again


@dataclass(frozen=True)
class Delivery:
    episodes: list[Episode]
    updates: list[int]
    """For each episode, the learner's updates behind the weights that played it."""
    cursor: int
    """Where to read on."""
    wants_checkpoint: bool
    """Space is short: save a checkpoint that holds these episodes, and release it."""


class _Offer(NamedTuple):
    """A permit that came with an acknowledgement, and that the actor has not asked for yet."""

    episodes: int
    usable_until: float


class ReplayClient:
    """For one thread, except that another may call `renew`."""

    def __init__(self, link: Link, spec: TaskSpec) -> None:
        self._link, self._spec, self._stub = link, spec, ReplayStub(link.channel)
        self._stream = _AppendStream(self._stub)
        self._serials = count(time_ns() // 1000)  # above those of an earlier client of the same actor
        self._granted: dict[str, int] = {}
        self._offers: dict[str, _Offer] = {}

    def permit(self, actor: str, wanted: int) -> tuple[int, str]:
        """How many episodes to play now, and why if none. Waits for up to a second."""
        offer = self._offers.pop(actor, None)
        if offer and offer.episodes == wanted and monotonic() < offer.usable_until:
            grant = wire.Grant(episodes=wanted)
        else:
            grant = self._link.call(
                partial(self._stub.Permit, wire.PermitRequest(actor=actor, wanted=wanted))
            )
        self._granted[actor] = grant.episodes
        return grant.episodes, grant.reason

    def renew(self, actor: str) -> None:
        """Keep the actor's permit from expiring. One attempt, whose failure is ignored."""
        if actor not in self._offers:  # an actor that is busy with other things lets its offer lapse
            with suppress(Refused):
                self._link.once(partial(self._stub.Renew, wire.Renewal(actor=actor)), _RENEW_DEADLINE)

    def append(self, actor: str, episodes: list[Episode], updates: int) -> list[int]:
        """Store a round, which ends its permit. Returns each episode's number in the log."""
        numbers: list[int] = []
        wanted = self._granted.pop(actor, 0)
        self._offers.pop(actor, None)
        for size, packed in list(_pack(episodes, updates)):
            last = len(numbers) + size == len(episodes)
            parcel = wire.Parcel(
                actor=actor, serial=next(self._serials), episodes=packed, last=last, wanted=wanted
            )
            acknowledgement = self._link.call(partial(self._stream.send, parcel))
            numbers += range(acknowledgement.first, acknowledgement.first + size)
            if acknowledgement.granted:
                self._offers[actor] = _Offer(acknowledgement.granted, monotonic() + _OFFER_SECONDS)
        return numbers

    def read(self, cursor: int, most: int) -> Delivery:
        """About `most` episodes from `cursor` on. Call it only after training on all before `cursor`."""
        page = self._link.call(partial(self._stub.Read, wire.ReadRequest(cursor=cursor, most=most)))
        episodes: list[Episode] = []
        updates: list[int] = []
        for first, packed in zip(page.firsts, page.parcels, strict=True):
            parcel, behind = decode_episodes(packed, self._spec)
            episodes += parcel[max(0, cursor - first) :]
            updates += [behind] * (len(episodes) - len(updates))
        return Delivery(episodes, updates, page.cursor, page.wants_checkpoint)

    def release(self, cursor: int, finished: bool = False) -> None:
        """A checkpoint holds the episodes before `cursor`. A finished run leaves nothing in Redis."""
        self._link.call(partial(self._stub.Release, wire.ReleaseRequest(cursor=cursor, finished=finished)))


def _pack(episodes: list[Episode], updates: int) -> Iterator[tuple[int, bytes]]:
    """A round as parcels, each with its number of episodes."""
    if len(episodes) > 1 and sum(map(array_bytes, episodes)) > PARCEL_BYTES:
        half = len(episodes) // 2
        yield from _pack(episodes[:half], updates)
        yield from _pack(episodes[half:], updates)
    elif episodes:
        packed = encode_episodes(episodes, updates)
        if len(packed) > MAX_PACKED_BYTES:
            raise BadEpisodes(
                f"An episode of {episodes[0].steps:,} steps takes {len(packed):,} bytes, and the limit "
                f"is {MAX_PACKED_BYTES:,}. Shorten episodes with env.max_steps, or train without actors."
            )
        yield len(episodes), packed


class _AppendStream:
    """Kept open between rounds, since opening one starts two threads.

    gRPC has deadlines only for whole streams. So each gets twice a parcel's time, and is replaced at half.
    """

    def __init__(self, stub: Any) -> None:
        self._stub = stub
        self._outbox: SimpleQueue[wire.Parcel | None] = SimpleQueue()
        self._replies: Any = None
        self._usable_until = 0.0

    def send(self, parcel: wire.Parcel, timeout: float, metadata: Any) -> wire.Acknowledgement:
        usable_until, self._usable_until = self._usable_until, 0.0  # any failure retires the stream
        if monotonic() >= usable_until:
            usable_until = monotonic() + timeout
            self._open(2 * timeout, metadata)
        self._outbox.put(parcel)
        acknowledgement = next(self._replies)
        self._usable_until = usable_until
        return acknowledgement

    def _open(self, timeout: float, metadata: Any) -> None:
        self._outbox.put(None)
        self._outbox = SimpleQueue()
        self._replies = self._stub.Append(iter(self._outbox.get, None), timeout=timeout, metadata=metadata)
        self._replies.add_callback(
            partial(self._outbox.put, None)
        )  # or its sending thread would wait for ever
