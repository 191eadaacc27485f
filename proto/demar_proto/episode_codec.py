"""Episodes as bytes: a table of contents, and then their arrays as raw columns. See replay.proto."""

from collections.abc import Sequence
from math import prod
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from google.protobuf.message import DecodeError

from demar_core.arrays import Array
from demar_core.episode import Episode
from demar_core.errors import ClusterError
from demar_core.task import TaskSpec
from demar_proto.access import MAX_MESSAGE_BYTES
from demar_proto.wire.replay_pb2 import Contents

MAX_PACKED_BYTES = MAX_MESSAGE_BYTES - 1024
"""Leaves room for the message around them."""

_COLUMNS = ("obs", "state", "legal", "actions", "rewards")
_arrays_of = attrgetter(*_COLUMNS)
_PREFIX, _ALIGNMENT = 4, 8


class BadEpisodes(ClusterError):
    """Episodes that cannot be stored. The message names the field at fault."""


class Columns(NamedTuple):
    """The arrays of several episodes, joined along their first axis."""

    obs: Array
    state: Array
    legal: Array
    actions: Array
    rewards: Array


def array_bytes(episode: Episode) -> int:
    return sum([array.nbytes for array in _arrays_of(episode)])


def encode_episodes(episodes: Sequence[Episode], updates: int) -> bytes:
    columns = [
        list(map(np.ascontiguousarray, column)) for column in zip(*map(_arrays_of, episodes), strict=True)
    ]
    sizes = [sum([array.nbytes for array in column]) for column in columns]
    contents = Contents(column_bytes=sizes, updates=updates)
    for episode in episodes:
        item = contents.episodes.add(
            member=episode.member, steps=episode.steps, terminated=episode.terminated
        )
        for name, value in episode.outcome.items():
            item.outcome[name] = value
    table = contents.SerializeToString()
    pieces = [len(table).to_bytes(_PREFIX, "little"), table]
    for previous, column in zip([_PREFIX + len(table), *sizes], columns, strict=False):
        pieces += [bytes(-previous % _ALIGNMENT), *column]  # type: ignore[list-item]
    return b"".join(pieces)


def unpack(data: bytes | bytearray, spec: TaskSpec) -> tuple[Contents, Columns]:
    """Views of `data`. Sizes are checked, and values are not."""
    at = _PREFIX + int.from_bytes(data[:_PREFIX], "little")
    try:
        contents = Contents.FromString(bytes(data[_PREFIX:at]))
    except DecodeError:
        raise BadEpisodes("contents cannot be parsed") from None
    if not contents.episodes or len(contents.column_bytes) != len(_COLUMNS):
        raise BadEpisodes(f"contents must list at least one episode, and {len(_COLUMNS)} columns")
    steps = sum(item.steps for item in contents.episodes)
    rows = steps + len(contents.episodes)
    layout = (
        (spec.observation.dtype, (rows, spec.views, spec.observation.size)),
        (spec.state.dtype, (rows, spec.state.size)),
        (np.bool_, (rows, spec.agents, spec.actions)),
        (np.int16, (steps, spec.agents)),
        (np.float32, (steps,)),
    )
    columns: list[Array] = []
    for name, size, (kind, shape) in zip(_COLUMNS, contents.column_bytes, layout, strict=True):
        dtype = np.dtype(kind)
        if size != (needed := prod(shape) * dtype.itemsize):
            raise BadEpisodes(f"{name} has {size:,} bytes, where {dtype} {list(shape)} takes {needed:,}")
        at += -at % _ALIGNMENT
        if at + size > len(data):
            raise BadEpisodes(f"{name} is cut short")
        columns.append(np.ndarray(shape, dtype, data, at))
        at += size
    return contents, Columns(*columns)


def decode_episodes(data: bytes, spec: TaskSpec) -> tuple[list[Episode], int]:
    """Episodes with writable arrays, and the updates behind the weights that played them."""
    contents, (obs, state, legal, actions, rewards) = unpack(bytearray(data), spec)
    episodes, start = [], 0
    for index, item in enumerate(contents.episodes):
        end = start + item.steps
        rows, steps = slice(start + index, end + index + 1), slice(start, end)
        arrays = obs[rows], state[rows], legal[rows], actions[steps], rewards[steps]
        episodes.append(Episode(item.member, *arrays, item.terminated, dict(item.outcome)))
        start = end
    return episodes, contents.updates
