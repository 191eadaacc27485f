"""Linear layers. One-hot inputs, the bias and the rectifier are applied inside the product."""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from demar_networks.parameters import Layer

_PRECISION = tl.constexpr("tf32x3")  # three tensor-core products, which together are as exact as float32
_ROWS, _DEPTH, _WIDEST = 64, 32, 64
_LEAST_CHUNK = 128


def linear(x: Tensor, layer: Layer, relu: bool = False, hot: Tensor | None = None) -> Tensor:
    x = x.expand(-1, layer.weight.shape[1], -1, -1)
    return _Linear.apply(x, None if hot is None else hot.contiguous(), *layer, relu)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, hot: Tensor | None, weight: Tensor, bias: Tensor, relu: bool) -> Tensor:
        y = _multiply(x, weight, hot=hot, bias=bias, relu=relu)
        ctx.save_for_backward(x, hot, weight, y if relu else None)
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        x, hot, weight, rectified = ctx.saved_tensors
        dx = None
        if ctx.needs_input_grad[0]:
            dx = _multiply(dy, weight[:, :, : x.shape[3]].mT, rectified=rectified)
        return dx, None, *layer_gradient(x, dy, weight.shape[2], hot, rectified), None


def _block(size: int) -> int:
    return min(_WIDEST, max(16, triton.next_power_of_2(size)))


def _multiply(
    x: Tensor,
    weight: Tensor,
    hot: Tensor | None = None,
    bias: Tensor | None = None,
    relu: bool = False,
    rectified: Tensor | None = None,
) -> Tensor:
    """[M, K, R, O]. Entries of `x` count as zero where the contiguous `rectified` is."""
    members, copies, rows, dense = x.shape
    inputs, outputs = weight.shape[2:]
    y, block = x.new_empty((members, copies, rows, outputs)), _block(outputs)
    _product[triton.cdiv(rows, _ROWS), triton.cdiv(outputs, block), members * copies](
        *(x, x.stride(), hot, rectified),
        *(weight, weight.stride(), bias, None if bias is None else bias.stride()),
        *(y, copies, rows, dense, inputs, outputs, 0 if hot is None else hot.shape[2]),
        *(relu, _ROWS, _DEPTH, block),
    )
    return y


def layer_gradient(
    x: Tensor, dy: Tensor, inputs: int, hot: Tensor | None = None, rectified: Tensor | None = None
) -> Layer:
    """The slopes of a layer with `inputs` rows of weights, summed over chunks of rows in a fixed order."""
    (members, copies, rows, dense), outputs = x.shape, dy.shape[3]
    chunk = max(_LEAST_CHUNK, triton.next_power_of_2(inputs))  # so that the sums are about as large as `dy`
    sums = x.new_empty((triton.cdiv(rows, chunk), members, copies, inputs + 1, outputs))
    tall, wide = _block(inputs), _block(outputs)
    _outer_product[len(sums), triton.cdiv(inputs, tall) * triton.cdiv(outputs, wide), members * copies](
        *(x, x.stride(), hot, dy, dy.stride(), rectified),
        *(sums, copies, rows, dense, inputs, outputs, 0 if hot is None else hot.shape[2]),
        *(chunk, _DEPTH, tall, wide),
    )
    total = sums.sum(0)
    return Layer(total[:, :, :inputs], total[:, :, inputs])


@triton.jit
def start_of(tensor: tl.tensor, strides: tl.tuple, network: tl.tensor, copies: tl.tensor) -> tl.tensor:
    """Where one of the M * K networks begins in a tensor [M, K, ...]."""
    return tensor + network // copies * strides[0] + network % copies * strides[1]


@triton.jit
def load_tile(
    matrix: tl.tensor, strides: tl.tuple, r: tl.tensor, c: tl.tensor, rows: tl.tensor, columns: tl.tensor
) -> tl.tensor:
    """Rows `r` and columns `c` of one network's matrix, with zeros outside it."""
    inside = (r < rows)[:, None] & (c < columns)[None, :]
    return tl.load(matrix + r[:, None] * strides[2] + c[None, :] * strides[3], inside, 0.0)


@triton.jit
def _with_ones(
    tile: tl.tensor,
    hot: tl.tensor,
    member: tl.tensor,
    r: tl.tensor,
    c: tl.tensor,
    rows: tl.tensor,
    HOT: tl.constexpr,
) -> tl.tensor:
    """Adds the one-hot inputs, whose columns `c` are counted from the last dense one."""
    for j in tl.static_range(HOT):
        at = tl.load(hot + (member * rows + r) * HOT + j, r < rows, -1).to(tl.int32)
        tile += ((at[:, None] == c[None, :]) & (c >= 0)[None, :]).to(tl.float32)
    return tile


@triton.jit
def _where_active(
    tile: tl.tensor,
    rectified: tl.tensor,
    network: tl.tensor,
    r: tl.tensor,
    c: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
) -> tl.tensor:
    if rectified is not None:
        y = load_tile(rectified + network * rows * columns, (0, 0, columns, 1), r, c, rows, columns)
        tile = tl.where(y <= 0, 0.0, tile)
    return tile


@triton.jit(do_not_specialize=["copies", "rows"])
def _product(
    x: tl.tensor,
    x_strides: tl.tuple,
    hot: tl.tensor,
    rectified: tl.tensor,
    weight: tl.tensor,
    weight_strides: tl.tuple,
    bias: tl.tensor,
    bias_strides: tl.tuple,
    y: tl.tensor,
    copies: tl.tensor,
    rows: tl.tensor,
    DENSE: tl.constexpr,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    HOT: tl.constexpr,
    RELU: tl.constexpr,
    ROWS: tl.constexpr,
    DEPTH: tl.constexpr,
    WIDE: tl.constexpr,
) -> None:
    r = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    o = tl.program_id(1) * WIDE + tl.arange(0, WIDE)
    network = tl.program_id(2).to(tl.int64)
    x, weight = start_of(x, x_strides, network, copies), start_of(weight, weight_strides, network, copies)
    total = tl.zeros((ROWS, WIDE), tl.float32)
    for first in range(0, INPUTS, DEPTH):
        i = first + tl.arange(0, DEPTH)
        tile = _where_active(
            load_tile(x, x_strides, r, i, rows, DENSE), rectified, network, r, i, rows, DENSE
        )
        tile = _with_ones(tile, hot, network // copies, r, i - DENSE, rows, HOT)
        total = tl.dot(tile, load_tile(weight, weight_strides, i, o, INPUTS, OUTPUTS), total, _PRECISION)
    if bias is not None:
        total += tl.load(start_of(bias, bias_strides, network, copies) + o, o < OUTPUTS, 0.0)[None, :]
    if RELU:
        total = tl.where(total < 0, 0.0, total)  # keeps NaN
    inside = (r < rows)[:, None] & (o < OUTPUTS)[None, :]
    tl.store(y + (network * rows + r)[:, None] * OUTPUTS + o[None, :], total, inside)


@triton.jit(do_not_specialize=["copies", "rows"])
def _outer_product(
    x: tl.tensor,
    x_strides: tl.tuple,
    hot: tl.tensor,
    dy: tl.tensor,
    dy_strides: tl.tuple,
    rectified: tl.tensor,
    sums: tl.tensor,
    copies: tl.tensor,
    rows: tl.tensor,
    DENSE: tl.constexpr,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    HOT: tl.constexpr,
    CHUNK: tl.constexpr,
    DEPTH: tl.constexpr,
    TALL: tl.constexpr,
    WIDE: tl.constexpr,
) -> None:
    chunk, network = tl.program_id(0).to(tl.int64), tl.program_id(2).to(tl.int64)
    across = (OUTPUTS + WIDE - 1) // WIDE
    i = tl.program_id(1) // across * TALL + tl.arange(0, TALL)
    o = tl.program_id(1) % across * WIDE + tl.arange(0, WIDE)
    x, dy = start_of(x, x_strides, network, copies), start_of(dy, dy_strides, network, copies)
    weight, bias = tl.zeros((TALL, WIDE), tl.float32), tl.zeros((DEPTH, WIDE), tl.float32)
    for first in range(0, CHUNK, DEPTH):
        r = chunk * CHUNK + first + tl.arange(0, DEPTH)
        tile = load_tile(x, x_strides, r, i, rows, DENSE)
        tile = _with_ones(tile, hot, network // copies, r, i - DENSE, rows, HOT)
        slope = load_tile(dy, dy_strides, r, o, rows, OUTPUTS)
        slope = _where_active(slope, rectified, network, r, o, rows, OUTPUTS)
        weight = tl.dot(tl.trans(tile), slope, weight, _PRECISION)
        bias += slope
    sums += (chunk * tl.num_programs(2) + network) * (INPUTS + 1) * OUTPUTS
    tl.store(sums + i[:, None] * OUTPUTS + o[None, :], weight, (i < INPUTS)[:, None] & (o < OUTPUTS)[None, :])
    tl.store(sums + INPUTS * OUTPUTS + o, tl.sum(bias, 0), (o < OUTPUTS) & (tl.program_id(1) < across))
