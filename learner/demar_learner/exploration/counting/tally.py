"""Counts of things that are not known in advance, in bounded memory."""

import logging
from hashlib import blake2b

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, State
from demar_core.compiled import compiled

_FIRST_ROOM = 1024
_FREE = -1


class Tally:
    """Gives each distinct row a dense id, so that its counts are an array look-up.

    Rows are told apart by a 64-bit digest, so an entry takes 16 bytes and 4 for each counter, whatever
    their width. Once there are `limit` entries, each new row shares one that its digest picks.
    """

    def __init__(self, counters: int, device: torch.device, limit: int) -> None:
        self._limit, self._size = limit, 0
        self._digests = np.zeros(0, np.uint64)
        self._counts = torch.zeros((0, counters), dtype=torch.int32, device=device)
        self._make_room(min(_FIRST_ROOM, limit))

    def __len__(self) -> int:
        return self._size

    def _make_room(self, entries: int) -> None:
        known, added = self._digests[: self._size], entries - len(self._counts)
        self._counts = torch.cat([self._counts, self._counts.new_zeros((added, self._counts.shape[1]))])
        self._digests, self._slots = np.zeros(entries, np.uint64), np.full(2 * entries, _FREE, np.int32)
        _look_up(known, self._slots, self._digests, 0)

    def identify(self, rows: Array) -> Array:
        """int32 ids of `rows` [L, ·]."""
        room, needed, had = len(self._digests), self._size + len(rows), self._size
        if room < min(needed, self._limit):
            self._make_room(min(max(needed, 2 * room), self._limit))
        wanted = _digests_of(rows)
        ids, self._size = _look_up(wanted, self._slots, self._digests, self._size)
        if had < self._limit == self._size:
            logging.getLogger(__name__).warning(
                f"A count table has reached population.table_size={self._limit}. New entries now share the "
                "counts of old ones, and states_visited cannot pass that number."
            )
        return ids

    def add(self, ids: Array, counter: int = 0) -> None:
        index = torch.as_tensor(ids, device=self._counts.device)
        self._counts[:, counter].index_add_(0, index, torch.ones_like(index))

    def counts(self, ids: Tensor) -> Tensor:
        """[..., counters] float32."""
        return self._counts.index_select(0, ids.flatten()).view(*ids.shape, -1).float()

    def column(self, counter: int) -> Array:
        """One counter of every entry."""
        return self._counts[: self._size, counter].cpu().numpy()

    def storage(self) -> list[Tensor]:
        return [self._counts]

    def state(self) -> State:
        known = self._digests[: self._size].view(np.uint8).reshape(-1, 8)
        return {"digests": known, "counts": self._counts[: self._size].cpu().numpy()}

    def restore(self, state: State) -> None:
        self._digests = np.frombuffer(state["digests"].tobytes(), np.uint64).copy()
        self._counts = torch.tensor(state["counts"], device=self._counts.device)
        self._size = len(self._digests)
        self._make_room(max(self._size, 1))


def _digests_of(rows: Array) -> Array:
    """[L] uint64. Checkpoints hold these, so the function cannot change."""
    data, size = (rows + 0).tobytes(), rows[0].nbytes  # adding 0 turns -0.0 into 0.0
    hashes = [blake2b(data[at : at + size], digest_size=8).digest() for at in range(0, len(data), size)]
    return np.frombuffer(bytearray().join(hashes), np.uint64)


@compiled()
def _look_up(wanted: Array, slots: Array, known: Array, size: int) -> tuple[Array, int]:
    """The places of the `wanted` digests in `known`, and its new size. `slots` is its open hash table."""
    ids = np.empty(len(wanted), np.int32)
    for row, digest in enumerate(wanted):
        slot = np.int64(digest % np.uint64(len(slots)))
        while slots[slot] != _FREE and known[slots[slot]] != digest:
            slot = slot + 1 if slot + 1 < len(slots) else np.int64(0)
        if slots[slot] == _FREE and size < len(known):
            slots[slot], known[size] = size, digest
            size += 1
        ids[row] = digest % np.uint64(size) if slots[slot] == _FREE else np.uint64(slots[slot])
    return ids, size
