"""Affine layers, with one-hot inputs as row look-ups."""

from typing import Any

import numpy as np
import torch
from numba import prange, types
from torch import Tensor

from demar_core.arrays import Array
from demar_networks.kernels.cpu.primitives import (
    FLOATS,
    ZERO,
    add,
    ahead,
    arrays,
    copy,
    inner,
    kernel,
    pieces,
    row,
    scratch,
    task_of,
)
from demar_networks.kernels.cpu.product import NO_FLOOR, add_gradients, multiply, transposed
from demar_networks.parameters import Layer

_BLOCK = 48  # rows that pass through all stages while they are in cache
_HOT = types.Array(types.int64, 3, "A")


def linear(x: Tensor, layer: Layer, relu: bool = False, hot: Tensor | None = None) -> Tensor:
    lookups = np.empty((len(x), x.shape[2], 0), np.int64) if hot is None else hot.numpy()
    x = x if x.stride(3) == 1 else x.contiguous()
    if torch.is_grad_enabled():
        return _Linear.apply(x, *layer, lookups, relu)
    return _apply(x, *layer, lookups, relu)


def _apply(x: Tensor, weight: Tensor, bias: Tensor, hot: Array, relu: bool) -> Tensor:
    members, copies, outputs = bias.shape
    y = torch.empty((members, copies, x.shape[2], outputs))
    _forward(*arrays(x, weight, bias, y), hot, relu, pieces(members * copies, x.shape[2], 4 * _BLOCK))
    return y


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, hot: Array, relu: bool) -> Tensor:
        y = _apply(x, weight, bias, hot, relu)
        ctx.save_for_backward(x, weight, y)
        ctx.hot, ctx.relu = hot, relu
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, y = ctx.saved_tensors
        members, copies, inputs, outputs = weight.shape
        rows, needs_dx = x.shape[2], ctx.needs_input_grad[0]
        dx = torch.empty((members, copies, rows if needs_dx else 0, x.shape[3]))
        count = pieces(members * copies, rows, 4 * _BLOCK)
        partial = torch.empty((count, members, copies, inputs + 1, outputs))
        _backward(*arrays(x, weight, y, dy.contiguous(), dx, partial), ctx.hot, ctx.relu)
        total = partial.sum(0) if count > 1 else partial[0]
        return dx if needs_dx else None, total[:, :, :-1], total[:, :, -1], None, None


@inner
def _forward_task(
    task: int, x: Array, weight: Array, bias: Array, y: Array, hot: Array, relu: bool, count: int
) -> None:
    _, copies, rows, outputs = y.shape
    m, k, piece = task_of(task, copies, count)
    inputs, source, stride = x.shape[3], k % x.shape[1], x.strides[2] // 4
    floor, end = ZERO if relu else NO_FLOOR, rows * (piece + 1) // count
    for first in range(rows * piece // count, end, _BLOCK):
        size = min(_BLOCK, end - first)
        out, start, start_stride = row(y, m, k, first), row(bias, m, k), 0
        if hot.shape[2]:
            for r in range(first, first + size):
                copy(row(y, m, k, r), start, outputs)
                for j in range(hot.shape[2]):
                    if hot[m, r, j] >= 0:
                        add(row(y, m, k, r), row(weight, m, k, inputs + hot[m, r, j]), outputs)
            start, start_stride = out, outputs
        block = row(x, m, source, first)
        multiply(out, start, start_stride, block, stride, 1, row(weight, m, k), size, inputs, outputs, floor)


@inner
def _backward_task(
    task: int, x: Array, weight: Array, y: Array, dy: Array, dx: Array, partial: Array, hot: Array, relu: bool
) -> None:
    _, copies, rows, outputs = y.shape
    count = len(partial)
    m, k, piece = task_of(task, copies, count)
    inputs, source, stride = x.shape[3], k % x.shape[1], x.strides[2] // 4
    dweight, dbias = row(partial, piece, m, k), row(partial, piece, m, k, weight.shape[2])
    for i in range(partial.shape[3] * outputs):
        dweight[i] = ZERO
    back = transposed(row(weight, m, k), inputs if dx.shape[2] else 0, outputs)
    zeros, passed = scratch((inputs,)), scratch((_BLOCK * outputs,))
    end = rows * (piece + 1) // count
    for first in range(rows * piece // count, end, _BLOCK):
        size = min(_BLOCK, end - first)
        slope = row(dy, m, k, first)
        if relu:
            out, through = row(y, m, k, first), row(passed, 0)
            for i in range(size * outputs):
                value = slope[i]
                through[i] = value if out[i] > ZERO else ZERO
            slope = through
        add_gradients(dweight, dbias, row(x, m, source, first), stride, slope, size, inputs, outputs)
        for r in range(size):
            for j in range(hot.shape[2]):
                if hot[m, first + r, j] >= 0:
                    add(
                        row(partial, piece, m, k, inputs + hot[m, first + r, j]),
                        ahead(slope, r * outputs),
                        outputs,
                    )
        if dx.shape[2]:
            target = row(dx, m, k, first)
            multiply(
                target, row(zeros, 0), 0, slope, outputs, 1, row(back, 0), size, outputs, inputs, NO_FLOOR
            )


@kernel(FLOATS[4], FLOATS[4], FLOATS[3], FLOATS[4], _HOT, types.boolean, types.int64)
def _forward(x: Array, weight: Array, bias: Array, y: Array, hot: Array, relu: bool, count: int) -> None:
    for task in prange(y.shape[0] * y.shape[1] * count):
        _forward_task(task, x, weight, bias, y, hot, relu, count)


@kernel(*[FLOATS[4]] * 5, FLOATS[5], _HOT, types.boolean)
def _backward(
    x: Array, weight: Array, y: Array, dy: Array, dx: Array, partial: Array, hot: Array, relu: bool
) -> None:
    for task in prange(y.shape[0] * y.shape[1] * len(partial)):
        _backward_task(task, x, weight, y, dy, dx, partial, hot, relu)
