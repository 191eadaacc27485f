"""Counts of things that are not known in advance."""

from hashlib import blake2b

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State


class Tally:
    """Gives each distinct row a dense id, so that its counts are an array look-up.

    Rows are told apart by a 64-bit digest, so memory does not depend on their width.
    """

    def __init__(self, counters: int, device: torch.device) -> None:
        self._ids: dict[bytes, int] = {}
        self._counts = torch.zeros((1024, counters), dtype=torch.int32, device=device)

    def __len__(self) -> int:
        return len(self._ids)

    def identify(self, rows: Array) -> Array:
        """int32 ids of `rows` [L, ·]."""
        known, data, size = self._ids, (rows + 0).tobytes(), rows[0].nbytes  # adding 0 turns -0.0 into 0.0
        digests = (blake2b(data[at : at + size], digest_size=8).digest() for at in range(0, len(data), size))
        ids = np.array([known.setdefault(digest, len(known)) for digest in digests], np.int32)
        if len(known) > len(self._counts):
            self._counts = torch.cat(
                [self._counts, self._counts.new_zeros((len(known), self._counts.shape[1]))]
            )
        return ids

    def add(self, ids: Array, counter: int = 0) -> None:
        index = torch.as_tensor(ids, device=self._counts.device)
        self._counts[:, counter].index_add_(0, index, torch.ones_like(index))

    def counts(self, ids: Tensor) -> Tensor:
        """[..., counters] float32."""
        return self._counts.index_select(0, ids.flatten()).view(*ids.shape, -1).float()

    def storage(self) -> list[Tensor]:
        return [self._counts]

    def state(self) -> State:
        digests = np.frombuffer(b"".join(self._ids), np.uint8).reshape(-1, 8)
        return {"digests": digests, "counts": self._counts[: len(self)].cpu().numpy()}

    def restore(self, state: State) -> None:
        self._ids = {digest.tobytes(): number for number, digest in enumerate(state["digests"])}
        self._counts = torch.tensor(state["counts"], device=self._counts.device)
