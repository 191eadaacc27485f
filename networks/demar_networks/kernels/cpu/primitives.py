"""What the CPU kernels are written with: row pointers, vectorisable maths and the split of work."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from torch import Tensor

from demar_core.arrays import Array
from demar_core.compiled import compiled
from demar_networks.kernels.recording import recordable

Pointer = Any
"""Points at a float32. Indexing it costs no bounds, sign or reference counting, so loops vectorise."""

FLOATS = {rank: types.Array(types.float32, rank, "A") for rank in (3, 4, 5)}
"""Array types by rank. Any strides are accepted, but the last axis must be contiguous."""

ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
_MOST_TASKS = 8
# Sums may be reordered, but NaN and infinity keep their meaning, so that divergence is noticed.
_OPTIONS: dict[str, Any] = {"fastmath": {"contract", "reassoc", "nsz"}, "error_model": "numpy"}

inner = numba.njit(**_OPTIONS)
inlined = numba.njit(**_OPTIONS, forceinline=True)


def kernel(*arguments: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """An entry point whose `prange` runs on all threads. Compiled once, then cached on disk."""
    return lambda function: recordable(compiled(types.void(*arguments), parallel=True, **_OPTIONS)(function))


def arrays(*tensors: Tensor) -> list[Array]:
    return [tensor.detach().numpy() for tensor in tensors]


def pieces(groups: int, work: int, least: int) -> int:
    """Into how many tasks to cut each group's work, each of at least `least`.

    The number of threads plays no part, so it never changes how a sum is rounded.
    """
    count = 1
    while groups * count < _MOST_TASKS and work >= 2 * count * least:
        count *= 2
    return count


@inlined
def task_of(task: int, copies: int, count: int) -> tuple[int, int, int]:
    """The member, network and piece that a task number stands for."""
    number = np.int64(task)
    return int(number // (copies * count)), int(number // count % copies), int(number % count)


@intrinsic
def row(_: Any, array: Any, *indices: Any) -> Any:
    """A pointer to `array[*indices, 0, ...]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        fields = context.make_array(array)(context, builder, values[0])
        offset = context.get_constant(types.intp, 0)
        strides = cgutils.unpack_tuple(builder, fields.strides)
        for index, kind, stride in zip(
            cgutils.unpack_tuple(builder, values[1]), indices, strides, strict=False
        ):
            offset = builder.add(offset, builder.mul(context.cast(builder, index, kind, types.intp), stride))
        return cgutils.pointer_add(builder, fields.data, offset)

    return types.CPointer(array.dtype)(array, types.StarArgTuple.from_types(indices)), generate


@intrinsic
def ahead(_: Any, pointer: Any, count: Any) -> Any:
    """The pointer `count` elements further on."""
    return pointer(pointer, types.intp), lambda _, builder, __, values: builder.gep(values[0], [values[1]])


@inner
def scratch(shape: tuple[int, ...]) -> Array:
    """float32 zeros that start on a cache line, which numba's own arrays need not."""
    size = 1
    for side in shape:
        size *= side
    spare = np.zeros(size + 15, np.float32)
    first = -np.int64(spare.ctypes.data) % 64 // 4
    return spare[first : first + size].reshape(shape)


@inlined
def copy(target: Pointer, source: Pointer, count: int) -> None:
    for i in range(count):
        target[i] = source[i]


@inlined
def add(target: Pointer, source: Pointer, count: int) -> None:
    for i in range(count):
        target[i] += source[i]


@inlined
def exp(x: Any) -> Any:
    """e**x to float32 accuracy for |x| < 80, and saturating beyond. Unlike libm's, it vectorises."""
    limit = np.float32(80)
    x = -limit if x < -limit else limit if x > limit else x
    power = np.floor(x * np.float32(1.442695041) + np.float32(0.5))
    rest = x - power * np.float32(0.6931471806)
    series = np.float32(1 / 120) + rest * np.float32(1 / 720)
    series = np.float32(1 / 24) + rest * series
    series = np.float32(1 / 6) + rest * series
    series = np.float32(1 / 2) + rest * series
    series = ONE + rest * (ONE + rest * series)
    return series * np.int32((np.int32(power) + 127) << 23).view(np.float32)


@inlined
def sigmoid(x: Any) -> Any:
    return ONE / (ONE + exp(-x))
