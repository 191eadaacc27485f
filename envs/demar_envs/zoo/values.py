"""Checks the numbers that an environment hands over."""

import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_core.errors import TaskError


class BadValue(Exception):
    """A value that breaks the contract. The message continues a sentence that names the value."""

    def about(self, field: str, agent: Hashable) -> TaskError:
        return TaskError(f"The {field} of agent {agent!r} {self}.")


def numeric_array(value: Any, shape: tuple[int, ...] | None = None) -> Array:
    """`value` as an array of bools, integers or reals, of the given shape if there is one."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError):  # ragged, or a tensor that NumPy cannot read
        array = None
    if array is None or array.dtype.kind not in "biuf":
        raise BadValue("is missing" if value is None else f"is not numeric: {reprlib.repr(value)}")
    if shape is not None and array.shape != shape:
        raise BadValue(f"has shape {array.shape}, not {shape}")
    return array


def not_finite(value: float) -> BadValue:
    return BadValue(f"is not finite as a float32: {value}")
