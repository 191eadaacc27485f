"""Starts work on the learner's device: operation by operation, or on a GPU as one recorded graph.

The work takes the host's arrays as tensors and its integers as they are. It leaves its results in place.
"""

import gc
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array

Work = Callable[..., None]
Given = dict[str, Array | int]

_ALIGNMENT = 16  # bytes; Triton compiles a kernel again for a pointer that is aligned differently
_SIZES_PER_DOUBLING = 4


class Launcher(Protocol):
    waits: bool
    """Whether the work may read its tensors' values on the host."""

    def round_up(self, size: int) -> int:
        """The size to pad a varying dimension to."""

    def __call__(self, given: Given) -> None: ...


def launcher(
    work: Work, device: torch.device, fused: bool, storage: Callable[[], Iterable[Tensor]]
) -> Launcher:
    """`storage` lists the tensors that the work reads and that may be replaced or resized."""
    return Graphs(work, device, storage) if fused and device.type == "cuda" else Direct(work, device)


def on_device(given: Given, device: torch.device) -> dict[str, Any]:
    return {
        name: value if isinstance(value, int) else torch.as_tensor(value, device=device)
        for name, value in given.items()
    }


class Direct:
    waits = True

    def __init__(self, work: Work, device: torch.device) -> None:
        self._work, self._device = work, device

    def round_up(self, size: int) -> int:
        return size

    def __call__(self, given: Given) -> None:
        self._work(**on_device(given, self._device))


class Parcel:
    """Arrays of fixed shapes, which reach the device in one copy that the host does not wait for."""

    def __init__(self, given: Given, device: torch.device) -> None:
        arrays = {name: value for name, value in given.items() if not isinstance(value, int)}
        self._places, size = {}, 0
        for name, array in arrays.items():
            self._places[name] = slice(size, size + array.nbytes)
            size += array.nbytes + -array.nbytes % _ALIGNMENT
        self._bytes = torch.empty(size, dtype=torch.uint8, device=device)
        self.contents = given | {
            name: self._bytes[self._places[name]].view(torch.from_numpy(array).dtype).view(array.shape)
            for name, array in arrays.items()
        }

    def send(self, given: Given) -> None:
        # PyTorch lends pinned memory out again only after the copy from it has finished.
        staged = torch.empty(len(self._bytes), dtype=torch.uint8, pin_memory=self._bytes.is_cuda)
        host = staged.numpy()
        for name, place in self._places.items():
            host[place] = np.ravel(given[name]).view(np.uint8)
        self._bytes.copy_(staged, non_blocking=True)


class _Recording(NamedTuple):
    parcel: Parcel
    replay: Callable[[], None]


class Graphs:
    """Keeps a CUDA graph for each set of sizes. They run one at a time, so they share their memory."""

    waits = False

    def __init__(self, work: Work, device: torch.device, storage: Callable[[], Iterable[Tensor]]) -> None:
        self._work, self._device, self._storage = work, device, storage
        self._addresses: list[tuple[int, torch.Size]] = []
        self._recordings: dict[Hashable, _Recording] = {}
        self._recorder = Recorder()

    def round_up(self, size: int) -> int:
        step = max(1, (1 << size.bit_length()) // (2 * _SIZES_PER_DOUBLING))
        return size + -size % step

    def __call__(self, given: Given) -> None:
        addresses = [(tensor.data_ptr(), tensor.shape) for tensor in self._storage()]
        if addresses != self._addresses:
            self._addresses, self._recordings, self._recorder = addresses, {}, Recorder()
        sizes = tuple(value if isinstance(value, int) else value.shape for value in given.values())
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
