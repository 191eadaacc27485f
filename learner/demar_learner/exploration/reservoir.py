"""A uniform sample of everything seen so far, in fixed memory."""

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State


class Reservoir:
    """Vitter's algorithm R, over rows with named columns."""

    def __init__(self, size: int, device: torch.device, rng: np.random.Generator) -> None:
        self._size, self._device, self._rng = size, device, rng
        self._columns: dict[str, Tensor] = {}
        self._seen = 0

    def __len__(self) -> int:
        return min(self._seen, self._size)

    def __getitem__(self, name: str) -> Tensor:
        return self._columns[name][: len(self)]

    def take(self, name: str, rows: Tensor) -> Tensor:
        return self._columns[name].index_select(0, rows)

    def add(self, **columns: Array) -> bool:
        """Offer rows to the sample. Returns whether it took any."""
        numbers = self._seen + np.arange(len(next(iter(columns.values()))))
        self._seen += len(numbers)
        slots = np.where(numbers < self._size, numbers, self._rng.integers(numbers + 1))
        winners = {slot: row for row, slot in enumerate(slots.tolist()) if slot < self._size}  # the last wins
        if not winners:
            return False
        for name, values in columns.items():
            chosen = torch.as_tensor(values[list(winners.values())], device=self._device)
            if name not in self._columns:
                self._columns[name] = chosen.new_zeros((self._size, *chosen.shape[1:]))
            self._columns[name][list(winners)] = chosen
        return True

    def storage(self) -> list[Tensor]:
        return list(self._columns.values())

    def state(self) -> State:
        return {
            "seen": self._seen,
            "columns": {name: rows.cpu().numpy() for name, rows in self._columns.items()},
        }

    def restore(self, state: State) -> None:
        self._seen = state["seen"]
        self._columns = {
            name: torch.tensor(rows, device=self._device) for name, rows in state["columns"].items()
        }
