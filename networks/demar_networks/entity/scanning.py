"""Runs a recurrent step over packed sequences, without padding them, in shapes that a recording can repeat.

The R packed rows are cut into tracks of T rows, where T is at least the longest sequence. Tick t then takes
row t of every track. A sequence that the cut divides plays its first steps in the part that starts a track,
waits, and plays the others in the part that ends the track before (McNaughton's wrap-around rule).
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from demar_networks.inputs import Inputs
from demar_networks.kernels import Sequences

Embed = Callable[[Inputs], Tensor]
"""What does not depend on the memory, [M, K, n, ...], for n rows of inputs."""
Step = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]
"""From that as [G, n, ...] and the memory [G, n, W], to outputs [G, n, ·] and the next memory. G is M * K."""


class Timetable(NamedTuple):
    rows: Tensor
    """[M, T, tracks] the packed row that each tick plays on each track."""
    owners: Tensor
    """[M, T, tracks] the sequence that it belongs to. A row of none has B plus the number of its track."""
    places: Tensor
    """[M, R] where each packed row is in `rows`, flattened."""


def timetable(sequences: Sequences, rows: int) -> Timetable:
    starts, lengths, ticks = sequences.starts[..., None], sequences.lengths[..., None], sequences.longest
    (members, count), tracks = sequences.starts.shape, -(-rows // ticks)
    steps, numbers, cells = (
        torch.arange(size, device=starts.device) for size in (ticks, count, tracks * ticks)
    )
    after_cut = (starts % ticks + lengths - ticks).clamp(min=0)
    cell_of_step = starts + (steps - after_cut) % lengths.clamp(min=1)
    cell_of_step = torch.where(steps < lengths, cell_of_step, len(cells)).flatten(1)  # a spare, dropped below

    def by_tick(otherwise: Tensor, of_step: Tensor) -> Tensor:
        table = torch.cat([otherwise, otherwise[:1]]).expand(members, -1)
        table = table.scatter(1, cell_of_step, of_step.expand(members, count, ticks).flatten(1))
        return table[:, :-1].unflatten(1, (tracks, ticks)).mT.contiguous()

    played = by_tick(cells, starts + steps)
    places = torch.zeros_like(played).flatten(1).scatter(1, played.flatten(1), cells.expand(members, -1))
    return Timetable(
        played.clamp(max=rows - 1), by_tick(count + cells // ticks, numbers[:, None]), places[:, :rows]
    )


def scan(
    embed: Embed, step: Step, inputs: Inputs, sequences: Sequences, memory: Tensor | None, width: int
) -> tuple[Tensor, Tensor]:
    """Each row's outputs and its memory of `width`. Only sequences of one step may be given a `memory`."""
    lanes, (dense, hot) = sequences.lanes, inputs
    if sequences.longest == 1:
        embedded = embed(inputs)
        memory = dense.new_zeros((*embedded.shape[:3], width)) if memory is None else memory
        output, memory = step(embedded.flatten(0, 1), memory.flatten(0, 1))
        return output.unflatten(0, embedded.shape[:2]), memory.unflatten(0, embedded.shape[:2])

    table = timetable(sequences, dense.shape[1] // lanes)
    order, (_, ticks, tracks) = table.rows.flatten(1), table.rows.shape
    embedded = embed(Inputs(_taken(dense, order, lanes), None if hot is None else _taken(hot, order, lanes)))
    members, copies = embedded.shape[:2]
    groups, owner_count = members * copies, sequences.starts.shape[1] + tracks
    owners = table.owners[:, None].expand(-1, copies, -1, -1).flatten(0, 1)
    owners = _numbered_through(owners.flatten(1), owner_count).view(groups, ticks, tracks)
    waiting, played = dense.new_zeros((groups * owner_count, lanes * width)), []
    for owner, given in zip(
        owners.transpose(0, 1).flatten(1).unbind(), embedded.flatten(0, 1).chunk(ticks, 1), strict=True
    ):
        output, memory = step(given, waiting.index_select(0, owner).view(groups, -1, width))
        waiting = waiting.index_copy(0, owner, memory.view(-1, lanes * width))
        played.append((output, memory))
    places = table.places[:, None].expand(-1, copies, -1).flatten(0, 1)
    output, memory = (_taken(torch.cat(each, 1), places, lanes) for each in zip(*played, strict=True))
    return output.unflatten(0, (members, copies)), memory.unflatten(0, (members, copies))


def _numbered_through(indices: Tensor, size: int) -> Tensor:
    """`indices` [G, P] into G groups of `size`, as indices [G * P] into all of them end to end."""
    return (indices + size * torch.arange(len(indices), device=indices.device)[:, None]).flatten()


def _taken(values: Tensor, rows: Tensor, lanes: int) -> Tensor:
    """All lanes of the `rows` [G, P] of `values` [G, R * lanes, ·]."""
    groups, size, width = values.shape
    taken = values.reshape(-1, lanes * width).index_select(0, _numbered_through(rows, size // lanes))
    return taken.view(groups, -1, width)
