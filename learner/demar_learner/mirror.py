"""The learner's copy of replay: episodes at their true lengths, on the learner's device."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array, Segments, State
from demar_core.episode import Episode
from demar_learner.batch import BLANK_ROW

HEADROOM = 1.25
"""Rows of evicted episodes are reclaimed once the mirror is this much larger than what it keeps."""

NUMBER, FIRST, STEPS = range(3)
"""What a pool holds of each episode: its place in the log, its first row and its length."""

_CHUNK_BYTES = 32 << 20


def episode_columns(episode: Episode) -> dict[str, Array]:
    """L + 1 rows. The last has actions of -1, which the next episode's first row reads as "none yet"."""
    terminal = np.zeros(episode.steps + 1, np.bool_)
    terminal[-2] = episode.terminated
    return {
        "obs": episode.obs,
        "state": episode.state,
        "legal": episode.legal,
        "actions": np.concatenate([episode.actions, np.full_like(episode.actions[:1], -1)]),
        "rewards": np.append(episode.rewards, np.float32(0)),
        "terminal": terminal,
    }


class Pool:
    """The most recent episodes of one kind."""

    def __init__(self, capacity: int) -> None:
        self._ring = np.zeros((capacity, 3), np.int64)
        self.added = 0

    @property
    def entries(self) -> Array:
        """[episodes, 3], a view."""
        return self._ring[: self.added]

    def newest(self, count: int) -> Array:
        """[at most `count`, 3], the latest first."""
        return self._ring[(self.added - 1 - np.arange(min(count, len(self.entries)))) % len(self._ring)]

    def add(self, number: int, first: int, steps: int) -> None:
        self._ring[self.added % len(self._ring)] = number, first, steps
        self.added += 1


class Mirror:
    """One table of rows. Pools refer to its episodes, so one that is in two pools is stored once."""

    def __init__(self, capacities: Iterable[int], planned_rows: int, device: torch.device) -> None:
        self.pools = [Pool(capacity) for capacity in capacities]
        self.columns: dict[str, Tensor] = {}
        self.count = 0
        """Episodes added so far, which is also the learner's cursor in the log."""
        self._planned_rows, self._device = planned_rows, device
        self._end = self._compact_at = BLANK_ROW + 1
        self._segments: list[list[int]] = []

    def add(self, episodes: list[tuple[dict[str, Array], list[int]]]) -> Array:
        """Store episodes, each given as its columns and its pools. Returns their first rows."""
        sizes = np.array([len(columns["rewards"]) for columns, _ in episodes], np.int64)
        if self.count and self._end + sizes.sum() > self._compact_at:
            self._compact()
        firsts = self._end + sizes.cumsum() - sizes
        if episodes:  # one copy for each column, because each waits for a GPU
            self._append(
                {name: np.concatenate([each[name] for each, _ in episodes]) for name in episodes[0][0]}
            )
        for (_, pools), first, size in zip(episodes, firsts, sizes, strict=True):
            for pool in pools:
                self.pools[pool].add(self.count, first, size - 1)
            self.count += 1
        return firsts

    def extremes(self) -> tuple[float, float, int, bool]:
        """The kept episodes' least and greatest reward (0 is one), most steps, and whether all terminated."""
        kept = self._kept()
        least, greatest = self.columns["rewards"].index_select(0, self._rows(kept)).aminmax()
        ends = torch.as_tensor(kept[:, FIRST] + kept[:, STEPS] - 1, device=self._device)
        all_end = bool(self.columns["terminal"].index_select(0, ends).all())
        return float(least), float(greatest), int(kept[:, STEPS].max()), all_end

    def _append(self, columns: dict[str, Array]) -> None:
        first, self._end = self._end, self._end + len(columns["rewards"])
        for name, values in columns.items():
            source = torch.from_numpy(values)
            if name not in self.columns:
                shape = (int(HEADROOM * self._planned_rows) + 1, *source.shape[1:])
                self.columns[name] = torch.empty(shape, dtype=source.dtype, device=self._device)
                self.columns[name][BLANK_ROW] = {"actions": -1, "legal": True}.get(name, 0)
            if self._end > len(kept := self.columns[name]):
                self.columns[name] = kept.new_empty((int(HEADROOM * self._end), *source.shape[1:]))
                self.columns[name][:first] = kept[:first]
            self.columns[name][first : self._end] = source

    def _kept(self) -> Array:
        """The entries of all pools, once each, in the order of the log and so of the table."""
        entries = np.concatenate([pool.entries for pool in self.pools])
        return entries[np.unique(entries[:, NUMBER], return_index=True)[1]]

    def _rows(self, entries: Array) -> Tensor:
        lengths = entries[:, STEPS] + 1
        rows = np.repeat(entries[:, FIRST] - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
        return torch.as_tensor(rows, device=self._device)

    def _chunk_rows(self) -> int:
        return 1 + _CHUNK_BYTES // sum(column[0].nbytes for column in self.columns.values())

    def _compact(self) -> None:
        """Slide the kept episodes down over the evicted ones, in place."""
        kept = self._kept()
        rows, end = self._rows(kept), BLANK_ROW + 1
        if end + len(rows) < self._end:
            for chunk in rows.split(self._chunk_rows()):
                for column in self.columns.values():
                    column[end : end + len(chunk)] = column.index_select(0, chunk)
                end += len(chunk)
            self._point_at(kept)
        self._end = BLANK_ROW + 1 + len(rows)
        self._compact_at = int(HEADROOM * self._end)

    def _point_at(self, kept: Array) -> None:
        """Tell the pools that the table now holds exactly these episodes."""
        lengths = kept[:, STEPS] + 1
        firsts = BLANK_ROW + 1 + lengths.cumsum() - lengths
        for pool in self.pools:
            pool.entries[:, FIRST] = firsts[np.searchsorted(kept[:, NUMBER], pool.entries[:, NUMBER])]

    def snapshot(self) -> tuple[State, Segments]:
        """The pools, and the kept episodes in segments. Only episodes new since the last call start one."""
        kept = self._kept()
        new = kept[kept[:, NUMBER] >= (self._segments[-1][1] if self._segments else 0)]
        if len(new):
            cuts = np.flatnonzero(np.diff((new[:, STEPS] + 1).cumsum() // self._chunk_rows())) + 1
            self._segments += [[int(part[0]), int(part[-1]) + 1] for part in np.split(new[:, NUMBER], cuts)]
        parts = [kept[slice(*np.searchsorted(kept[:, NUMBER], span))] for span in self._segments]
        self._segments = [span for span, part in zip(self._segments, parts, strict=True) if len(part)]
        pools = {
            str(i): {"added": pool.added, "entries": pool.entries[:, [NUMBER, STEPS]]}
            for i, pool in enumerate(self.pools)
        }
        contents = (partial(self._segment, part) for part in parts if len(part))
        state = {"count": self.count, "segments": list(self._segments), "pools": pools}
        return state, dict(zip(map(_segment_name, self._segments), contents, strict=True))

    def _segment(self, entries: Array) -> State:
        rows = self._rows(entries)
        columns = {name: column.index_select(0, rows).cpu().numpy() for name, column in self.columns.items()}
        return {"numbers": entries[:, NUMBER], "steps": entries[:, STEPS], "columns": columns}

    def restore(self, state: State, segments: Segments) -> None:
        self.count, self._segments = state["count"], list(state["segments"])
        for i, pool in enumerate(self.pools):
            pool.added = state["pools"][str(i)]["added"]
            pool.entries[:, [NUMBER, STEPS]] = state["pools"][str(i)]["entries"]
        kept = self._kept()
        for span in self._segments:
            segment = segments[_segment_name(span)]()
            wanted = np.repeat(np.isin(segment["numbers"], kept[:, NUMBER]), segment["steps"] + 1)
            self._append({name: values[wanted] for name, values in segment["columns"].items()})
        self._point_at(kept)


def _segment_name(span: list[int]) -> str:
    return "episodes-{}-{}".format(*span)
