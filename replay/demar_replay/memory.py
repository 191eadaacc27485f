"""The log in one process's memory."""

from collections.abc import Iterable, Sized
from itertools import islice

from demar_replay.log import Entry, Log, Usage


class MemoryLog[P: Sized](Log[P]):
    def __init__(self, cursor: int = 0) -> None:
        super().__init__(cursor)
        self._parcels: dict[Entry, P] = {}

    @property
    def usage(self) -> Usage:
        oldest_end = next((entry.end for entry in self._parcels), None)
        return Usage(self._end, sum(entry.size for entry in self._parcels), oldest_end)

    def _store(self, entry: Entry, parcel: P) -> tuple[Entry, bool]:
        self._parcels[entry] = parcel
        return entry, True

    def _entries(self, cursor: int, most: int) -> Iterable[Entry]:
        return islice((entry for entry in self._parcels if entry.end > cursor), most)

    def _fetch(self, entries: list[Entry]) -> list[tuple[Entry, P]]:
        return [(entry, self._parcels[entry]) for entry in entries]

    def _trim(self, cursor: int) -> None:
        self._parcels = {entry: parcel for entry, parcel in self._parcels.items() if entry.end > cursor}

    def _clear(self) -> None:
        self._parcels.clear()
