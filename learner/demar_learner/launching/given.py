"""What the host gives to work on the learner's device."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array

Work = Callable[..., None]
"""Takes the host's arrays as tensors and its integers as they are. It leaves its results in place."""
Given = dict[str, Array | int]
Storage = Callable[[], Iterable[Tensor]]
"""Lists the tensors that the work reads and that may be replaced or resized."""

_ALIGNMENT = 16  # bytes; Triton compiles a kernel again for a pointer that is aligned differently


def sizes_of(given: Given) -> Hashable:
    return tuple(value if isinstance(value, int) else value.shape for value in given.values())


def addresses_of(storage: Storage) -> list[tuple[int, torch.Size]]:
    return [(tensor.data_ptr(), tensor.shape) for tensor in storage()]


def on_device(given: Given, device: torch.device) -> dict[str, Any]:
    return {
        name: value if isinstance(value, int) else torch.as_tensor(value, device=device)
        for name, value in given.items()
    }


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
