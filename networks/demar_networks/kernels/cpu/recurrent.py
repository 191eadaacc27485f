"""A GRU over packed sequences as one scan. Each task carries some lanes through all of their steps."""

from typing import Any

import numpy as np
import torch
from numba import prange, types
from torch import Tensor

from demar_core.arrays import Array
from demar_networks.kernels import Sequences
from demar_networks.kernels.cpu.primitives import (
    FLOATS,
    ONE,
    TWO,
    ZERO,
    Pointer,
    add,
    ahead,
    arrays,
    copy,
    inlined,
    inner,
    kernel,
    pieces,
    row,
    scratch,
    sigmoid,
    task_of,
)
from demar_networks.kernels.cpu.product import NO_FLOOR, add_gradients, multiply, transposed
from demar_networks.parameters import Layer

_INTEGERS = types.Array(types.int64, 2, "A")
_SEQUENCES = (_INTEGERS, _INTEGERS, types.int64)


def gru(
    x: Tensor, inputs: Layer, recurrent: Layer, sequences: Sequences, initial: Tensor | None = None
) -> Tensor:
    if initial is None:
        initial = torch.zeros((*x.shape[:2], sequences.starts.shape[1] * sequences.lanes, x.shape[3]))
    tensors = (x.contiguous(), initial.contiguous(), *inputs, *recurrent)
    if torch.is_grad_enabled():
        return _Scan.apply(sequences, *tensors)
    return _scan(sequences, tensors, keep_gates=False)[0]


def _pieces(initial: Tensor) -> int:
    """Every task reads all weights at every step, so wide ones are shared among more lanes."""
    members, copies, lanes, width = initial.shape
    return pieces(members * copies, lanes, 24 if width <= 256 else 48)


def _scan(sequences: Sequences, tensors: tuple[Tensor, ...], keep_gates: bool) -> tuple[Tensor, Tensor]:
    members, copies, rows, width = tensors[0].shape
    hidden = torch.empty_like(tensors[0])
    gates = torch.empty((members, copies, rows if keep_gates else 0, 4 * width))
    count = _pieces(tensors[1])
    _forward(*arrays(*tensors, hidden, gates, sequences.starts, sequences.lengths), sequences.lanes, count)
    return hidden, gates


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, sequences: Sequences, *tensors: Tensor) -> Tensor:
        hidden, gates = _scan(sequences, tensors, keep_gates=True)
        x, initial, input_weight, _, recurrent_weight, _ = tensors
        ctx.save_for_backward(x, initial, input_weight, recurrent_weight, hidden, gates)
        ctx.sequences = sequences
        return hidden

    @staticmethod
    def backward(ctx: Any, dhidden: Tensor) -> tuple[Tensor | None, ...]:
        saved, sequences = ctx.saved_tensors, ctx.sequences
        members, copies, _, width = saved[1].shape
        dx = torch.empty_like(saved[0])
        partial = torch.empty((_pieces(saved[1]), members, copies, 2 * width + 2, 3 * width))
        _backward(
            *arrays(*saved, dhidden.contiguous(), dx, partial, sequences.starts, sequences.lengths),
            sequences.lanes,
        )
        total = partial.sum(0) if len(partial) > 1 else partial[0]
        input_weight, input_bias, recurrent_weight, recurrent_bias = total.split([width, 1, width, 1], 2)
        return None, dx, None, input_weight, input_bias[:, :, 0], recurrent_weight, recurrent_bias[:, :, 0]


@inner
def _share(m: int, piece: int, count: int, starts: Array, lengths: Array, lanes: int) -> tuple[Array, Array]:
    """The first row of each of a task's lanes, and how many of them are still running at each step."""
    size = (starts.shape[1] * lanes - piece + count - 1) // count
    firsts, running = np.empty(size, np.int64), np.zeros(lengths[m, 0], np.int64)
    for i in range(size):
        sequence, lane = divmod(piece + i * count, lanes)
        firsts[i] = starts[m, sequence] * lanes + lane
        for t in range(lengths[m, sequence]):
            running[t] += 1
    return firsts, running


@inner
def _clear_unused(values: Array, m: int, k: int, starts: Array, lengths: Array, lanes: int) -> None:
    used = np.zeros(values.shape[2] // lanes, np.bool_)
    for sequence in range(starts.shape[1]):
        for t in range(lengths[m, sequence]):
            used[starts[m, sequence] + t] = True
    for step in range(len(used)):
        if not used[step]:
            unused = row(values, m, k, step * lanes)
            for i in range(lanes * values.shape[3]):
                unused[i] = ZERO


@inlined
def _step(state: Pointer, gates: Pointer, from_x: Pointer, from_h: Pointer, width: int) -> None:
    """Advance one lane. `gates` receives reset, keep, the candidate and the candidate's recurrent part."""
    for i in range(2 * width):
        gates[i] = sigmoid(from_x[i] + from_h[i])
    keep, new, new_h = ahead(gates, width), ahead(gates, 2 * width), ahead(from_h, 2 * width)
    new_x = ahead(from_x, 2 * width)
    for i in range(width):
        new[i] = TWO * sigmoid(TWO * (new_x[i] + gates[i] * new_h[i])) - ONE
    for i in range(width):
        state[i] = new[i] + keep[i] * (state[i] - new[i])
    copy(ahead(gates, 3 * width), new_h, width)


@inlined
def _step_back(
    dstate: Pointer, dfrom_x: Pointer, dfrom_h: Pointer, gates: Pointer, before: Pointer, width: int
) -> None:
    """The slopes of one lane's two products. `dstate` becomes the part that bypasses them."""
    keep, new, new_h = ahead(gates, width), ahead(gates, 2 * width), ahead(gates, 3 * width)
    dkeep, dnew, dnew_h = ahead(dfrom_x, width), ahead(dfrom_x, 2 * width), ahead(dfrom_h, 2 * width)
    for i in range(width):
        dnew[i] = dstate[i] * (ONE - keep[i]) * (ONE - new[i] * new[i])
    for i in range(width):
        dkeep[i] = dstate[i] * (before[i] - new[i]) * keep[i] * (ONE - keep[i])
    for i in range(width):
        dnew_h[i] = dnew[i] * gates[i]
    for i in range(width):
        dfrom_x[i] = dnew_h[i] * new_h[i] * (ONE - gates[i])
    for i in range(width):
        dstate[i] *= keep[i]
    copy(dfrom_h, dfrom_x, 2 * width)


@inner
def _forward_task(task: int, tensors: Any, starts: Array, lengths: Array, lanes: int, count: int) -> None:
    x, initial, input_weight, input_bias, recurrent_weight, recurrent_bias, hidden, gates = tensors
    m, k, piece = task_of(task, x.shape[1], count)
    width, wide = x.shape[3], 3 * x.shape[3]
    firsts, running = _share(m, piece, count, starts, lengths, lanes)
    if piece == 0:
        _clear_unused(hidden, m, k, starts, lengths, lanes)
    inputs, state = scratch((len(firsts), width)), scratch((len(firsts), width))
    products, spare = scratch((2, len(firsts), wide)), scratch((4 * width,))
    for i in range(len(firsts)):
        copy(row(state, i), row(initial, m, k, piece + i * count), width)
    for t in range(len(running)):
        size = running[t]
        for i in range(size):
            copy(row(inputs, i), row(x, m, k, firsts[i] + t * lanes), width)
        for out, source, weight, bias in (
            (row(products, 0), row(inputs, 0), row(input_weight, m, k), row(input_bias, m, k)),
            (row(products, 1), row(state, 0), row(recurrent_weight, m, k), row(recurrent_bias, m, k)),
        ):
            multiply(out, bias, 0, source, width, 1, weight, size, width, wide, NO_FLOOR)
        for i in range(size):
            r = firsts[i] + t * lanes
            kept = row(gates, m, k, r) if gates.shape[2] else row(spare, 0)
            _step(row(state, i), kept, row(products, 0, i), row(products, 1, i), width)
            copy(row(hidden, m, k, r), row(state, i), width)


@inner
def _backward_task(task: int, tensors: Any, starts: Array, lengths: Array, lanes: int) -> None:
    x, initial, input_weight, recurrent_weight, hidden, gates, dhidden, dx, partial = tensors
    count = len(partial)
    m, k, piece = task_of(task, x.shape[1], count)
    width, wide = x.shape[3], 3 * x.shape[3]
    firsts, running = _share(m, piece, count, starts, lengths, lanes)
    if piece == 0:
        _clear_unused(dx, m, k, starts, lengths, lanes)
    sums = row(partial, piece, m, k)
    for i in range((2 * width + 2) * wide):
        sums[i] = ZERO
    back = (
        transposed(row(input_weight, m, k), width, wide),
        transposed(row(recurrent_weight, m, k), width, wide),
    )
    # Index 0 is the input's side and 1 the state's.
    sources, dsources = (
        scratch((2, len(firsts), width)),
        scratch((2, len(firsts), width)),
    )
    slopes = scratch((2, len(firsts), wide))
    for t in range(len(running) - 1, -1, -1):
        size = running[t]
        for i in range(size):
            r = firsts[i] + t * lanes
            before = row(hidden, m, k, r - lanes) if t else row(initial, m, k, piece + i * count)
            copy(row(sources, 0, i), row(x, m, k, r), width)
            copy(row(sources, 1, i), before, width)
            add(row(dsources, 1, i), row(dhidden, m, k, r), width)
            _step_back(
                row(dsources, 1, i), row(slopes, 0, i), row(slopes, 1, i), row(gates, m, k, r), before, width
            )
        dinputs = row(dsources, 0)
        for i in range(size * width):
            dinputs[i] = ZERO
        for side in range(2):
            dweight, slope, out = (
                ahead(sums, side * (width + 1) * wide),
                row(slopes, side),
                row(dsources, side),
            )
            add_gradients(
                dweight, ahead(dweight, width * wide), row(sources, side), width, slope, size, width, wide
            )
            multiply(out, out, width, slope, wide, 1, row(back[side], 0), size, wide, width, NO_FLOOR)
        for i in range(size):
            copy(row(dx, m, k, firsts[i] + t * lanes), row(dsources, 0, i), width)


@kernel(FLOATS[4], FLOATS[4], *[FLOATS[4], FLOATS[3]] * 2, FLOATS[4], FLOATS[4], *_SEQUENCES, types.int64)
def _forward(
    x: Array,
    initial: Array,
    input_weight: Array,
    input_bias: Array,
    recurrent_weight: Array,
    recurrent_bias: Array,
    hidden: Array,
    gates: Array,
    starts: Array,
    lengths: Array,
    lanes: int,
    count: int,
) -> None:
    for task in prange(x.shape[0] * x.shape[1] * count):
        tensors = (x, initial, input_weight, input_bias, recurrent_weight, recurrent_bias, hidden, gates)
        _forward_task(task, tensors, starts, lengths, lanes, count)


@kernel(*[FLOATS[4]] * 8, FLOATS[5], *_SEQUENCES)
def _backward(
    x: Array,
    initial: Array,
    input_weight: Array,
    recurrent_weight: Array,
    hidden: Array,
    gates: Array,
    dhidden: Array,
    dx: Array,
    partial: Array,
    starts: Array,
    lengths: Array,
    lanes: int,
) -> None:
    for task in prange(x.shape[0] * x.shape[1] * len(partial)):
        tensors = (x, initial, input_weight, recurrent_weight, hidden, gates, dhidden, dx, partial)
        _backward_task(task, tensors, starts, lengths, lanes)
