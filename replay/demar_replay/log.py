"""The ordered log of numbered episodes, wherever it is kept. Episodes are stored in parcels."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sized
from typing import NamedTuple

"""A parcel: bytes in a cluster, and a list of episodes in an embedded run."""

PAGE_SIZE = 16 << 20
"""A read stops short of this size, unless its first parcel is larger."""


class Entry(NamedTuple):
    """A parcel's place in the log, and who sent it."""

    first: int
    episodes: int
    size: int
    serial: int
    actor: str

    @property
    def end(self) -> int:
        return self.first + self.episodes


class Usage(NamedTuple):
    end: int
    """The number of the next episode."""
    size: int
    """The summed `len` of the stored parcels."""
    frees_from: int | None
    """The lowest cursor whose release would delete a parcel, if any is stored."""


class Log[P: Sized](ABC):
    """Numbers never go back, even where the storage forgets; a reader skips what it has lost."""

    def __init__(self, cursor: int = 0) -> None:
        """A checkpoint holds the episodes before `cursor`."""
        self._end = self._released = cursor
        self._latest: dict[str, Entry] = {}
        self._finished = False

    def append(self, actor: str, serial: int, episodes: int, parcel: P) -> tuple[Entry, bool]:
        """Store a parcel if its serial is the actor's highest yet.

        Returns the actor's latest entry, and whether this call made it.
        """
        if actor in self._latest and serial <= self._latest[actor].serial:
            return self._latest[actor], False
        entry, is_new = Entry(self._end, episodes, len(parcel), serial, actor), True
        if not self._finished:
            entry, is_new = self._store(entry, parcel)
        self._note(entry)
        return entry, is_new

    def read(self, cursor: int, most: int) -> tuple[list[tuple[Entry, P]], int]:
        """Whole parcels from `cursor` on until there are `most` episodes, and where to read on."""
        self._end, self._finished = max(self._end, cursor), False
        entries: list[Entry] = []
        episodes = size = 0
        for entry in self._entries(cursor, most):
            if entries and (episodes >= most or size + entry.size > PAGE_SIZE):
                break
            self._note(entry)
            entries.append(entry)
            episodes, size = episodes + entry.episodes, size + entry.size
        return (self._fetch(entries), entries[-1].end) if entries else ([], self._end)

    def release(self, cursor: int, finished: bool = False) -> None:
        """Delete the parcels before `cursor`. A finished log keeps nothing until it is read again."""
        self._end, self._released = max(self._end, cursor), max(self._released, cursor)
        if finished:
            self._finished = True
            self._clear()
        self._trim(self._released)

    def _note(self, entry: Entry) -> None:
        self._end = max(self._end, entry.end)
        if entry.actor not in self._latest or self._latest[entry.actor].serial < entry.serial:
            self._latest[entry.actor] = entry

    @property
    @abstractmethod
    def usage(self) -> Usage:
        """As of the last call."""

    @abstractmethod
    def _store(self, entry: Entry, parcel: P) -> tuple[Entry, bool]:
        """Like `append`. Storage that outlives this object may know of a later place, or of the serial."""

    @abstractmethod
    def _entries(self, cursor: int, most: int) -> Iterable[Entry]:
        """The first `most` entries that end after `cursor`."""

    @abstractmethod
    def _fetch(self, entries: list[Entry]) -> list[tuple[Entry, P]]: ...

    @abstractmethod
    def _trim(self, cursor: int) -> None: ...

    @abstractmethod
    def _clear(self) -> None: ...
