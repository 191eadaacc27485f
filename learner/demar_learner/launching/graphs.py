"""Work on a GPU as recorded CUDA graphs."""

import gc
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import torch

from demar_learner.launching.given import Given, Parcel, Storage, Work, addresses_of, sizes_of

_SIZES_PER_DOUBLING = 4


class _Recording(NamedTuple):
    parcel: Parcel
    replay: Callable[[], None]


class Graphs:
    """Keeps a CUDA graph for each set of sizes. They run one at a time, so they share their memory."""

    waits = False

    def __init__(self, work: Work, device: torch.device, storage: Storage) -> None:
        self._work, self._device, self._storage = work, device, storage
        self._addresses: list[tuple[int, torch.Size]] = []
        self._recordings: dict[Hashable, _Recording] = {}
        self._recorder = Recorder()

    def round_up(self, rows: int, longest: int) -> tuple[int, int]:
        return _bucket(rows), _bucket(longest)

    def __call__(self, given: Given) -> None:
        addresses = addresses_of(self._storage)
        if addresses != self._addresses:
            self._addresses, self._recordings, self._recorder = addresses, {}, Recorder()
        sizes = sizes_of(given)
        if recording := self._recordings.get(sizes):
            recording.parcel.send(given)
            recording.replay()
            return
        parcel = Parcel(given, self._device)
        parcel.send(given)
        self._work(**parcel.contents)  # also compiles the kernels, which cannot happen while recording
        with _garbage_kept():
            replay = self._recorder.record(lambda: self._work(**parcel.contents))
        self._recordings[sizes] = _Recording(parcel, replay)


def _bucket(size: int) -> int:
    step = max(1, (1 << size.bit_length()) // (2 * _SIZES_PER_DOUBLING))
    return size + -size % step


@contextmanager
def _garbage_kept() -> Iterator[None]:
    """Collecting an earlier learner would destroy its graphs, and CUDA aborts a recording for that."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


class Recorder:
    def __init__(self) -> None:
        self._pool = torch.cuda.graph_pool_handle()

    def record(self, work: Callable[[], None]) -> Callable[[], None]:
        """What repeats the device's part of `work`. Recording does not run it."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, capture_error_mode="thread_local"):
            work()
        return graph.replay
