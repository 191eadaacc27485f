"""The mixing layer, and the norm of its generated weights, in one pass over them."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

_TILE = 256


def mix(q: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> tuple[Tensor, Tensor]:
    q = q.contiguous()[:, None].expand(-1, w1.shape[1], -1, -1)
    return _Mix.apply(q, *(tensor.contiguous() for tensor in (w1, b1, w2, b2)))


class _Mix(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        total, norm = (inputs[0].new_empty(inputs[0].shape[:3]) for _ in range(2))
        _launch(inputs, total, norm, None)
        ctx.save_for_backward(*inputs)
        return total, norm

    @staticmethod
    def backward(ctx: Any, dtotal: Tensor, dnorm: Tensor) -> tuple[Tensor, ...]:
        inputs = ctx.saved_tensors
        slopes = tuple(tensor.new_empty(tensor.shape) for tensor in inputs)
        _launch(inputs, dtotal.contiguous(), dnorm.contiguous(), slopes)
        return slopes


def _launch(
    inputs: tuple[Tensor, ...], total: Tensor, norm: Tensor, slopes: tuple[Tensor, ...] | None
) -> None:
    (members, copies, rows, agents), width = inputs[0].shape, inputs[2].shape[3]
    wide = triton.next_power_of_2(width)
    tall = max(1, _TILE // wide)
    _mix[triton.cdiv(rows, tall), members * copies](
        *inputs, total, norm, slopes, copies, rows, agents, width, tall, wide
    )


@triton.jit
def _sign(x: tl.tensor) -> tl.tensor:
    return (x > 0).to(tl.float32) - (x < 0).to(tl.float32)


@triton.jit(do_not_specialize=["copies", "rows"])
def _mix(
    q: tl.tensor,
    w1: tl.tensor,
    b1: tl.tensor,
    w2: tl.tensor,
    b2: tl.tensor,
    total: tl.tensor,
    norm: tl.tensor,
    slopes: tl.tuple,
    copies: tl.tensor,
    rows: tl.tensor,
    AGENTS: tl.constexpr,
    WIDTH: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
) -> None:
    """Writes `total` and `norm`; or, given `slopes` to write, reads their slopes from them."""
    r, unit = tl.program_id(0) * TALL + tl.arange(0, TALL), tl.arange(0, WIDE)
    network = tl.program_id(1).to(tl.int64)
    row, real = network * rows + r, r < rows
    inside = real[:, None] & (unit < WIDTH)[None, :]
    at, at_w1 = row[:, None] * WIDTH + unit[None, :], row[:, None] * AGENTS * WIDTH + unit[None, :]
    q += (network // copies * rows + r) * AGENTS

    bias, last, last_bias = (
        tl.load(b1 + at, inside, 0.0),
        tl.load(w2 + at, inside, 0.0),
        tl.load(b2 + row, real),
    )
    mixed, size = bias, tl.abs(bias) + tl.abs(last)
    for agent in range(AGENTS):
        weight = tl.abs(tl.load(w1 + at_w1 + agent * WIDTH, inside, 0.0))
        mixed += tl.load(q + agent, real, 0.0)[:, None] * weight
        size += weight
    rate = tl.exp(tl.minimum(mixed, 0.0))
    hidden = tl.where(mixed < 0, rate - 1, mixed)

    if slopes is None:
        tl.store(total + row, tl.sum(hidden * tl.abs(last), 1) + last_bias, real)
        tl.store(norm + row, tl.sum(size, 1) + tl.abs(last_bias), real)
    else:
        dq, dw1, db1, dw2, db2 = slopes
        dtotal, dnorm = tl.load(total + row, real, 0.0), tl.load(norm + row, real, 0.0)
        dmixed = dtotal[:, None] * tl.abs(last) * rate
        tl.store(db2 + row, dtotal + dnorm * _sign(last_bias), real)
        tl.store(dw2 + at, (dtotal[:, None] * hidden + dnorm[:, None]) * _sign(last), inside)
        tl.store(db1 + at, dmixed + dnorm[:, None] * _sign(bias), inside)
        for agent in range(AGENTS):
            weight, value = tl.load(w1 + at_w1 + agent * WIDTH, inside, 0.0), tl.load(q + agent, real, 0.0)
            dweight = (dmixed * value[:, None] + dnorm[:, None]) * _sign(weight)
            tl.store(dw1 + at_w1 + agent * WIDTH, dweight, inside)
            tl.store(dq + row * AGENTS + agent, tl.sum(dmixed * tl.abs(weight), 1), real)
