"""The matrix product inside the CPU kernels.

Our products are small and many, and sit inside loops over time and ensembles. A BLAS call spends much
of such a product on packing its operands, and cannot add the bias or rectify on the way. This one
holds a tile of the result in vector registers, sized for the processor it is compiled on.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from demar_core.arrays import Array
from demar_networks.kernels.cpu.primitives import Pointer, ahead, inner, scratch

_FEATURES = (get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
_LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
_TILE_ROWS = 8 if "+avx512f" in _FEATURES else 6  # two vectors a row must fit in the registers
_CACHED_FLOATS, _STRIPE = 200_000, 96

NO_FLOOR = np.float32(-np.inf)


def _tile(vectors: int, ragged: bool) -> Any:
    """An intrinsic for one tile of `multiply`. A ragged tile touches only its first `width` columns."""
    single, index = ir.FloatType(), ir.IntType(32)
    vector, suffix = ir.VectorType(single, _LANES), f"v{_LANES}f32"

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        out, start, start_stride, a, a_row, a_depth, b, stride, rows, depth, width, floor = values

        def call(name: str, result: Any, *arguments: Any) -> Any:
            kind = ir.FunctionType(result, [argument.type for argument in arguments])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)

        def spread(value: Any) -> Any:
            first = builder.insert_element(ir.VectorType(value.type, _LANES)(None), value, index(0))
            return builder.shuffle_vector(first, first, ir.VectorType(index, _LANES)(None))

        def at(pointer: Any, line: Any, line_stride: Any, part: int) -> Any:
            offset = builder.add(builder.mul(line, line_stride), line.type(part * _LANES))
            return builder.bitcast(builder.gep(pointer, [offset]), vector.as_pointer())

        lanes = ir.VectorType(index, _LANES)(list(range(_LANES)))
        mask = builder.icmp_signed(
            "<", lanes, spread(builder.trunc(width, index) if ragged else index(_LANES))
        )

        def load(address: Any) -> Any:
            return call(f"llvm.masked.load.{suffix}.p0", vector, address, index(4), mask, vector(None))

        # Rows past the end repeat the last one, so that no tile needs a shape of its own.
        last = builder.sub(rows, rows.type(1))
        lines = [rows.type(line) for line in range(_TILE_ROWS)]
        lines = [builder.select(builder.icmp_signed("<", line, rows), line, last) for line in lines]
        sums = [
            [
                cgutils.alloca_once_value(builder, load(at(start, line, start_stride, part)))
                for part in range(vectors)
            ]
            for line in lines
        ]
        with cgutils.for_range(builder, depth) as loop:
            right = [load(at(b, loop.index, stride, part)) for part in range(vectors)]
            column = builder.gep(a, [builder.mul(loop.index, a_depth)])
            for line, line_sums in zip(lines, sums, strict=True):
                left = spread(builder.load(builder.gep(column, [builder.mul(line, a_row)])))
                for factor, total in zip(right, line_sums, strict=True):
                    builder.store(
                        call(f"llvm.fmuladd.{suffix}", vector, left, factor, builder.load(total)), total
                    )
        lowest = spread(floor)
        for line, line_sums in zip(lines, sums, strict=True):
            for part, total in enumerate(line_sums):
                value = builder.load(total)
                value = builder.select(builder.fcmp_ordered("<", value, lowest), lowest, value)
                address = at(out, line, stride, part)
                call(f"llvm.masked.store.{suffix}.p0", ir.VoidType(), value, address, index(4), mask)

    @intrinsic
    def tile(_: Any, arguments: Any) -> Any:
        def unpacked(context: Any, builder: Any, signature: Any, values: Any) -> None:
            generate(context, builder, signature, cgutils.unpack_tuple(builder, values[0]))

        return types.void(arguments), unpacked

    return tile


_whole_tile, _ragged_tile = _tile(2, ragged=False), _tile(1, ragged=True)


@inner
def multiply(
    out: Pointer,
    start: Pointer,
    start_stride: int,
    a: Pointer,
    a_row: int,
    a_depth: int,
    b: Pointer,
    rows: int,
    depth: int,
    columns: int,
    floor: Any,
) -> None:
    """out = max(start + a @ b, floor), with `out` [rows, columns] and `b` [depth, columns] contiguous.

    `start` is a bias (stride 0) or `out` itself. The strides of `a` let it be read transposed.
    """
    # A matrix too large for the cache is passed through once, in stripes. That reorders no sum.
    row_step = _TILE_ROWS if rows * columns > _CACHED_FLOATS else max(rows, 1)
    depth_step = _STRIPE if depth * columns > _CACHED_FLOATS else max(depth, 1)
    for top in range(0, rows, row_step):
        bottom = min(top + row_step, rows)
        for deep in range(0, max(depth, 1), depth_step):
            source, source_stride = (out, columns) if deep else (start, start_stride)
            left, right = ahead(a, deep * a_depth), ahead(b, deep * columns)
            lowest = floor if deep + depth_step >= depth else NO_FLOOR
            column = 0
            while column < columns:
                width = columns - column
                for first in range(top, bottom, _TILE_ROWS):
                    tile = (
                        *(
                            ahead(out, first * columns + column),
                            ahead(source, first * source_stride + column),
                        ),
                        *(
                            source_stride,
                            ahead(left, first * a_row),
                            a_row,
                            a_depth,
                            ahead(right, column),
                            columns,
                        ),
                        *(bottom - first, min(depth_step, depth - deep), width, lowest),
                    )
                    if width >= 2 * _LANES:
                        _whole_tile(tile)
                    else:
                        _ragged_tile(tile)
                column += 2 * _LANES if width >= 2 * _LANES else _LANES


@inner
def add_gradients(
    weight: Pointer,
    bias: Pointer,
    x: Pointer,
    x_stride: int,
    dy: Pointer,
    rows: int,
    inputs: int,
    outputs: int,
) -> None:
    """Add x.T @ dy and dy's column sums, for `x` [rows, inputs] and `dy` [rows, outputs]."""
    multiply(weight, weight, outputs, x, np.int64(1), x_stride, dy, inputs, rows, outputs, NO_FLOOR)
    for line in range(rows):
        source = ahead(dy, line * outputs)
        for column in range(outputs):
            bias[column] += source[column]


@inner
def transposed(matrix: Pointer, rows: int, columns: int) -> Array:
    result = scratch((columns, rows))
    for first in range(0, rows, _LANES):
        for column in range(columns):
            for line in range(first, min(first + _LANES, rows)):
                result[column, line] = matrix[line * columns + column]
    return result
