"""Starts work on the learner's device: operation by operation, or from a recording."""

from typing import Protocol

import torch

from demar_learner.launching.given import Given, Storage, Work, on_device
from demar_learner.launching.graphs import Graphs
from demar_learner.launching.repeats import Repeats

__all__ = ["Direct", "Given", "Graphs", "launcher", "on_device"]


class Launcher(Protocol):
    waits: bool
    """Whether the work may read its tensors' values on the host."""

    def round_up(self, rows: int, longest: int) -> tuple[int, int]:
        """What to pad a batch's rows and its longest sequence to."""

    def __call__(self, given: Given) -> None: ...


def launcher(work: Work, device: torch.device, fused: bool, storage: Storage) -> Launcher:
    """For work that never branches on its tensors' values."""
    if device.type == "cpu":
        return Repeats(work, storage)
    return Graphs(work, device, storage) if fused else Direct(work, device)


class Direct:
    waits = True

    def __init__(self, work: Work, device: torch.device) -> None:
        self._work, self._device = work, device

    def round_up(self, rows: int, longest: int) -> tuple[int, int]:
        return rows, longest

    def __call__(self, given: Given) -> None:
        self._work(**on_device(given, self._device))
