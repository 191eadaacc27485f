"""The GRU scan. Each lane of each sequence is one program, which keeps the weights in registers."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from demar_networks.kernels import Sequences, portable
from demar_networks.kernels.gpu.dense import layer_gradient, linear, load_tile, start_of
from demar_networks.parameters import Layer

_WIDEST = 128  # wider weights do not fit in a multiprocessor's registers


def gru(
    x: Tensor, inputs: Layer, recurrent: Layer, sequences: Sequences, initial: Tensor | None = None
) -> Tensor:
    if x.shape[3] > _WIDEST:
        return portable.gru(x, inputs, recurrent, sequences, initial)
    first = None if initial is None else initial.contiguous()
    return _Scan.apply(linear(x, inputs), *recurrent, first, sequences, torch.is_grad_enabled())


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        from_input: Tensor,
        weight: Tensor,
        bias: Tensor,
        initial: Tensor | None,
        sequences: Sequences,
        learns: bool,
    ) -> Tensor:
        networks_and_rows, width = from_input.shape[:3], weight.shape[2]
        hidden = from_input.new_zeros((*networks_and_rows, width))
        previous = torch.zeros_like(hidden) if learns else None
        gates = hidden.new_empty((*networks_and_rows, 4 * width)) if learns else None
        _launch(
            _forward, sequences, weight, hidden, from_input, bias, bias.stride(), initial, previous, gates
        )
        ctx.save_for_backward(weight, previous, gates)
        ctx.sequences = sequences
        return hidden

    @staticmethod
    def backward(ctx: Any, dhidden: Tensor) -> tuple[Tensor | None, ...]:
        weight, previous, gates = ctx.saved_tensors
        width = weight.shape[2]
        of_input, of_state = dhidden.new_zeros((2, *dhidden.shape[:3], 3 * width))
        _launch(_backward, ctx.sequences, weight, dhidden.contiguous(), previous, gates, of_input, of_state)
        return of_input, *layer_gradient(previous, of_state, width), None, None, None


def _launch(kernel: Any, sequences: Sequences, weight: Tensor, by_row: Tensor, *others: Any) -> None:
    members, copies, rows, width = by_row.shape
    count, block = sequences.starts.shape[1], triton.next_power_of_2(width)
    kernel[count * sequences.lanes, members * copies](
        *(by_row, *others, weight, weight.stride(), sequences.starts, sequences.lengths),
        *(copies, rows, count, sequences.lanes, width, block),
        num_warps=max(1, block * block // 1024),
    )


@triton.jit
def _lane(
    starts: tl.tensor,
    lengths: tl.tensor,
    copies: tl.tensor,
    rows: tl.tensor,
    count: tl.tensor,
    lanes: tl.tensor,
) -> tl.tuple:
    """This program's network, its first row among those of all networks, and its number of steps."""
    network = tl.program_id(1).to(tl.int64)
    sequence = network // copies * count + tl.program_id(0) // lanes
    first = network * rows + tl.load(starts + sequence) * lanes + tl.program_id(0) % lanes
    return network, first, tl.load(lengths + sequence)


@triton.jit
def _matrices(weight: tl.tensor, strides: tl.tuple, unit: tl.tensor, WIDTH: tl.constexpr) -> tl.tuple:
    gate = WIDTH * strides[3]
    return (
        load_tile(weight, strides, unit, unit, WIDTH, WIDTH),
        load_tile(weight + gate, strides, unit, unit, WIDTH, WIDTH),
        load_tile(weight + 2 * gate, strides, unit, unit, WIDTH, WIDTH),
    )


@triton.jit
def _load_three(at: tl.tensor, mask: tl.tensor, WIDTH: tl.constexpr) -> tl.tuple:
    return tl.load(at, mask, 0.0), tl.load(at + WIDTH, mask, 0.0), tl.load(at + 2 * WIDTH, mask, 0.0)


@triton.jit
def _store_three(
    at: tl.tensor, first: tl.tensor, second: tl.tensor, third: tl.tensor, mask: tl.tensor, WIDTH: tl.constexpr
) -> None:
    tl.store(at, first, mask)
    tl.store(at + WIDTH, second, mask)
    tl.store(at + 2 * WIDTH, third, mask)


@triton.jit(do_not_specialize=["copies", "rows", "count", "lanes"])
def _forward(
    hidden: tl.tensor,
    from_input: tl.tensor,
    bias: tl.tensor,
    bias_strides: tl.tuple,
    initial: tl.tensor,
    previous: tl.tensor,
    gates: tl.tensor,
    weight: tl.tensor,
    strides: tl.tuple,
    starts: tl.tensor,
    lengths: tl.tensor,
    copies: tl.tensor,
    rows: tl.tensor,
    count: tl.tensor,
    lanes: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    network, row, left = _lane(starts, lengths, copies, rows, count, lanes)
    unit = tl.arange(0, BLOCK)
    real = unit < WIDTH
    reset_w, keep_w, new_w = _matrices(start_of(weight, strides, network, copies), strides, unit, WIDTH)
    reset_b, keep_b, new_b = _load_three(start_of(bias, bias_strides, network, copies) + unit, real, WIDTH)
    state = tl.zeros((BLOCK,), tl.float32)
    if initial is not None:
        state = tl.load(initial + (network * count * lanes + tl.program_id(0)) * WIDTH + unit, real, 0.0)
    while left > 0:
        reset_x, keep_x, new_x = _load_three(from_input + row * 3 * WIDTH + unit, real, WIDTH)
        reset = tl.sigmoid(tl.sum(state[:, None] * reset_w, 0) + reset_b + reset_x)
        keep = tl.sigmoid(tl.sum(state[:, None] * keep_w, 0) + keep_b + keep_x)
        recalled = tl.sum(state[:, None] * new_w, 0) + new_b
        new = 2 * tl.sigmoid(2 * (new_x + reset * recalled)) - 1
        if gates is not None:
            tl.store(previous + row * WIDTH + unit, state, real)
            _store_three(gates + row * 4 * WIDTH + unit, reset, keep, new, real, WIDTH)
            tl.store(gates + (row * 4 + 3) * WIDTH + unit, recalled, real)
        state = new + keep * (state - new)
        tl.store(hidden + row * WIDTH + unit, state, real)
        row, left = row + lanes, left - 1


@triton.jit(do_not_specialize=["copies", "rows", "count", "lanes"])
def _backward(
    dhidden: tl.tensor,
    previous: tl.tensor,
    gates: tl.tensor,
    of_input: tl.tensor,
    of_state: tl.tensor,
    weight: tl.tensor,
    strides: tl.tuple,
    starts: tl.tensor,
    lengths: tl.tensor,
    copies: tl.tensor,
    rows: tl.tensor,
    count: tl.tensor,
    lanes: tl.tensor,
    WIDTH: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    network, first, left = _lane(starts, lengths, copies, rows, count, lanes)
    unit = tl.arange(0, BLOCK)
    real = unit < WIDTH
    reset_w, keep_w, new_w = _matrices(start_of(weight, strides, network, copies), strides, unit, WIDTH)
    slope = tl.zeros((BLOCK,), tl.float32)
    while left > 0:
        left -= 1
        row = first + left * lanes
        reset, keep, new = _load_three(gates + row * 4 * WIDTH + unit, real, WIDTH)
        recalled = tl.load(gates + (row * 4 + 3) * WIDTH + unit, real, 0.0)
        state = tl.load(previous + row * WIDTH + unit, real, 0.0)
        slope += tl.load(dhidden + row * WIDTH + unit, real, 0.0)
        dnew = slope * (1 - keep) * (1 - new * new)
        dkeep = slope * (state - new) * keep * (1 - keep)
        drecalled = dnew * reset
        dreset = drecalled * recalled * (1 - reset)
        _store_three(of_input + row * 3 * WIDTH + unit, dreset, dkeep, dnew, real, WIDTH)
        _store_three(of_state + row * 3 * WIDTH + unit, dreset, dkeep, drecalled, real, WIDTH)
        through = reset_w * dreset[None, :] + keep_w * dkeep[None, :] + new_w * drecalled[None, :]
        slope = slope * keep + tl.sum(through, 1)
