"""Work on a CPU, from a recording once its sizes have proved common. Results are the same either way."""

from collections import Counter
from collections.abc import Hashable

import torch

from demar_learner.launching.given import Given, Parcel, Storage, Work, addresses_of, on_device, sizes_of
from demar_networks.kernels.recording import Recording

_CPU = torch.device("cpu")
_ROW_STEP = 32
SIGHTINGS = 16
"""A size is recorded once it has come this often, since recording costs several direct runs."""
MOST_BYTES = 256 << 20
"""Of all recordings."""
_LARGEST_BYTES = MOST_BYTES // 2  # beyond this, arithmetic is nearly all of the work's time


class Repeats:
    waits = False

    def __init__(self, work: Work, storage: Storage) -> None:
        self._work, self._storage = work, storage
        self._addresses: list[tuple[int, torch.Size]] = []
        self._recordings: dict[Hashable, tuple[Parcel, Recording]] = {}
        """The least recently used first."""
        self._sightings: Counter[Hashable] = Counter()
        self._too_large: set[Hashable] = set()

    def round_up(self, rows: int, longest: int) -> tuple[int, int]:
        return rows + -rows % _ROW_STEP, 1 << (longest - 1).bit_length()

    def __call__(self, given: Given) -> None:
        if (addresses := addresses_of(self._storage)) != self._addresses:
            self._addresses, self._recordings, self._sightings = addresses, {}, Counter()
        sizes = sizes_of(given)
        if sizes in self._recordings:
            parcel, recording = self._recordings[sizes] = self._recordings.pop(sizes)
            parcel.send(given)
            recording()
            return
        self._sightings[sizes] += 1
        if self._sightings[sizes] < SIGHTINGS or sizes in self._too_large:
            self._work(**on_device(given, _CPU))
        else:
            self._record(sizes, given)

    def _record(self, sizes: Hashable, given: Given) -> None:
        parcel = Parcel(given, _CPU)
        parcel.send(given)
        recording = Recording(lambda: self._work(**parcel.contents), _LARGEST_BYTES)
        if recording.nbytes > _LARGEST_BYTES:
            self._too_large.add(sizes)
            return
        self._recordings[sizes] = parcel, recording
        while sum(kept.nbytes for _, kept in self._recordings.values()) > MOST_BYTES:
            del self._recordings[oldest := next(iter(self._recordings))]
            self._sightings[oldest] = -8 * SIGHTINGS  # or sizes that take turns would be recorded without end
