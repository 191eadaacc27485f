"""QMIX's mixing layer and the L1 norm of its generated weights, in one pass over them."""

from typing import Any

import torch
from numba import prange, types
from torch import Tensor

from demar_core.arrays import Array
from demar_networks.kernels.cpu.primitives import (
    FLOATS,
    ONE,
    ZERO,
    Pointer,
    ahead,
    arrays,
    copy,
    exp,
    inlined,
    inner,
    kernel,
    pieces,
    row,
    scratch,
    task_of,
)

_LEAST_ROWS = 128


def mix(q: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> tuple[Tensor, Tensor]:
    return _Mix.apply(*(tensor.contiguous() for tensor in (q, w1, b1, w2, b2)))


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        members, copies, rows, _ = tensors[1].shape
        total, norm = torch.empty((members, copies, rows)), torch.empty((members, copies, rows))
        hidden = torch.empty_like(tensors[2])
        ctx.count = pieces(members * copies, rows, _LEAST_ROWS)
        _forward(*arrays(*tensors, hidden, total, norm), ctx.count)
        ctx.save_for_backward(*tensors, hidden)
        return total, norm

    @staticmethod
    def backward(ctx: Any, dtotal: Tensor, dnorm: Tensor) -> tuple[Tensor, ...]:
        q, *generated, _ = saved = ctx.saved_tensors
        dq = torch.empty((*dtotal.shape, q.shape[2]))
        slopes = [torch.empty_like(tensor) for tensor in generated]
        _backward(*arrays(*saved, dtotal, dnorm, dq, *slopes), ctx.count)
        return dq.sum(1), *slopes


@inlined
def _sign(x: Any) -> Any:
    return ONE if x > ZERO else -ONE if x < ZERO else ZERO


@inlined
def _dot_abs(signed: Pointer, other: Pointer, count: int) -> Any:
    total = ZERO
    for i in range(count):
        total += abs(signed[i]) * other[i]
    return total


@inlined
def _norm(values: Pointer, count: int) -> Any:
    total = ZERO
    for i in range(count):
        total += abs(values[i])
    return total


@inner
def _forward_task(task: int, tensors: Any, count: int) -> None:
    q, w1, b1, w2, b2, hidden, total, norm = tensors
    _, copies, rows, width = b1.shape
    m, k, piece = task_of(task, copies, count)
    first, end = rows * piece // count, rows * (piece + 1) // count
    for r in range(first, end):
        units = row(hidden, m, k, r)
        copy(units, row(b1, m, k, r), width)
        for agent in range(q.shape[2]):
            value, weights = q[m, r, agent], ahead(row(w1, m, k, r), agent * width)
            for i in range(width):
                units[i] += value * abs(weights[i])
    units = row(hidden, m, k, first)
    for i in range((end - first) * width):
        below = exp(units[i]) - ONE
        units[i] = units[i] if units[i] > ZERO else below
    for r in range(first, end):
        total[m, k, r] = _dot_abs(row(w2, m, k, r), row(hidden, m, k, r), width) + b2[m, k, r, 0]
        first_layer = _norm(row(w1, m, k, r), w1.shape[3]) + _norm(row(b1, m, k, r), width)
        norm[m, k, r] = first_layer + _norm(row(w2, m, k, r), width) + abs(b2[m, k, r, 0])


@inner
def _backward_task(task: int, tensors: Any, count: int) -> None:
    q, w1, b1, w2, b2, hidden, dtotal, dnorm, dq, dw1, db1, dw2, db2 = tensors
    _, copies, rows, width = b1.shape
    m, k, piece = task_of(task, copies, count)
    buffer = scratch((width,))
    for r in range(rows * piece // count, rows * (piece + 1) // count):
        slope, penalty = dtotal[m, k, r], dnorm[m, k, r]
        units, dunits = row(hidden, m, k, r), row(buffer, 0)
        weights, dweights = row(w2, m, k, r), row(dw2, m, k, r)
        for i in range(width):
            dunits[i] = slope * abs(weights[i]) * (ONE if units[i] > ZERO else units[i] + ONE)
        for i in range(width):
            dweights[i] = _sign(weights[i]) * (slope * units[i] + penalty)
        biases, dbiases = row(b1, m, k, r), row(db1, m, k, r)
        for i in range(width):
            dbiases[i] = dunits[i] + penalty * _sign(biases[i])
        db2[m, k, r, 0] = slope + penalty * _sign(b2[m, k, r, 0])
        for agent in range(q.shape[2]):
            value = q[m, r, agent]
            weights, dweights = (
                ahead(row(w1, m, k, r), agent * width),
                ahead(row(dw1, m, k, r), agent * width),
            )
            dq[m, k, r, agent] = _dot_abs(weights, dunits, width)
            for i in range(width):
                dweights[i] = _sign(weights[i]) * (value * dunits[i] + penalty)


@kernel(FLOATS[3], *[FLOATS[4]] * 5, FLOATS[3], FLOATS[3], types.int64)
def _forward(
    q: Array, w1: Array, b1: Array, w2: Array, b2: Array, hidden: Array, total: Array, norm: Array, count: int
) -> None:
    for task in prange(b1.shape[0] * b1.shape[1] * count):
        _forward_task(task, (q, w1, b1, w2, b2, hidden, total, norm), count)


@kernel(FLOATS[3], *[FLOATS[4]] * 5, FLOATS[3], FLOATS[3], *[FLOATS[4]] * 5, types.int64)
def _backward(
    q: Array,
    w1: Array,
    b1: Array,
    w2: Array,
    b2: Array,
    hidden: Array,
    dtotal: Array,
    dnorm: Array,
    dq: Array,
    dw1: Array,
    db1: Array,
    dw2: Array,
    db2: Array,
    count: int,
) -> None:
    for task in prange(b1.shape[0] * b1.shape[1] * count):
        _backward_task(task, (q, w1, b1, w2, b2, hidden, dtotal, dnorm, dq, dw1, db1, dw2, db2), count)
