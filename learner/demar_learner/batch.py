"""Each member's sequences, packed end to end so that no work is spent on padding them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from demar_core.arrays import Array
from demar_learner.launching import Given, on_device
from demar_networks.kernels import Sequences

BLANK_ROW = 0
"""The row of the mirror that holds no step. It fills up members whose batch is shorter than the rest."""


@dataclass(frozen=True)
class Batch:
    """A sequence of L steps takes L + 1 of the R rows: the last one is only bootstrapped from."""

    columns: dict[str, Tensor]
    """The mirror's columns, each [M, R, ...]."""
    last_actions: Tensor
    """[M, R, N], -1 on an episode's first row."""
    is_step: Tensor
    """[M, R] bool. The row after a step is its successor."""
    sequences: Sequences
    rows: Tensor
    """[M, R] where each row lies in the mirror."""

    def __getitem__(self, column: str) -> Tensor:
        return self.columns[column]


def successor(values: Tensor) -> Tensor:
    """`values` [M, R, ...] of each row's next row; meaningful on steps only."""
    return values.roll(-1, 1)


def step_mean(values: Tensor, is_step: Tensor) -> Tensor:
    """[M] means of `values` [M, R] over each member's steps; 0 for a member with none."""
    return torch.where(is_step, values, 0).sum(1) / is_step.sum(1).clamp(min=1)


def pack(columns: dict[str, Tensor], firsts: Array, steps: Array) -> Batch:
    """Gather the sequences that start at rows `firsts` [M, B] and have `steps` [M, B], 0 if absent."""
    return gather(columns, **on_device(arrange(firsts, steps), columns["actions"].device))


def arrange(
    firsts: Array, steps: Array, round_up: Callable[[int, int], tuple[int, int]] | None = None
) -> Given:
    """The host's half of `pack`: what `gather` takes."""
    members = np.arange(len(steps))[:, None]
    order = np.argsort(-steps, axis=1, kind="stable")
    firsts, steps = firsts[members, order], steps[members, order]
    lengths = steps + (steps > 0)
    ends = lengths.cumsum(1)
    starts = ends - lengths

    sizes = int(ends[:, -1].max()), int(lengths.max())
    row_count, longest = round_up(*sizes) if round_up else sizes
    position = np.arange(row_count)
    is_step = position < ends[:, -1:]
    rows = np.zeros(is_step.shape, np.int64)
    rows[is_step] = np.repeat((firsts - starts).ravel(), lengths.ravel())
    rows = np.where(is_step, rows + position, BLANK_ROW)
    is_step[members, ends - 1] = False
    return {"rows": rows, "is_step": is_step, "starts": starts, "lengths": lengths, "longest": longest}


def gather(
    columns: dict[str, Tensor], rows: Tensor, is_step: Tensor, starts: Tensor, lengths: Tensor, longest: int
) -> Batch:
    def take(column: Tensor, at: Tensor) -> Tensor:
        return column.index_select(0, at.view(-1)).view(*rows.shape, *column.shape[1:])

    return Batch(
        columns={name: take(column, rows) for name, column in columns.items()},
        last_actions=take(columns["actions"], (rows - 1).clamp_(min=BLANK_ROW)),
        is_step=is_step,
        sequences=Sequences(starts, lengths, columns["obs"].shape[1], longest),
        rows=rows,
    )
