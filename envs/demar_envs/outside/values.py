"""Checks the numbers that an environment hands over."""

import reprlib
from collections.abc import Hashable
from typing import Any

import numpy as np

from demar_core.arrays import Array
from demar_core.errors import TaskError

MAX_VALUES = 100_000
"""The most values in a flat observation or state, and the most actions."""

_FLOAT32_MAX = float(np.finfo(np.float32).max)


class BadValue(Exception):
    """A value that breaks the contract. `fault` continues a sentence that names the value."""

    def __init__(self, fault: str, remedy: str) -> None:
        super().__init__(fault)
        self.remedy = remedy

    def about(self, field: str, agent: Hashable) -> TaskError:
        return TaskError(f"The {field} of agent {agent!r} {self}.")


def missing(remedy: str = "Return one every time.") -> BadValue:
    return BadValue("is missing", remedy)


def no_legal_action() -> BadValue:
    return BadValue("allows no legal action", "Add an action that does nothing, and allow it then.")


def numeric_array(value: Any, shape: tuple[int, ...] | None = None) -> Array:
    """`value` as an array of bools, integers or reals, of the given shape if there is one."""
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError):  # ragged, or a tensor that NumPy cannot read
        array = None
    if value is None:
        raise missing()
    if array is None or array.dtype.kind not in "biuf":
        raise BadValue(f"is not numeric: {reprlib.repr(value)}", "Return numbers, or an array of them.")
    if shape is not None and array.shape != shape:
        remedy = "Return the declared shape every time." if shape else "Return a single number."
        raise BadValue(f"has shape {array.shape}, not {shape}", remedy)
    return array


def finite_number(value: Any) -> float:
    number = float(numeric_array(value, ()))
    if not abs(number) <= _FLOAT32_MAX:
        raise _not_finite(number)
    return number


def write_finite(array: Array, out: Array) -> None:
    """Fill the float32 vector `out`, or raise BadValue."""
    if array.dtype == np.float32:
        out[:] = array.ravel()
    else:
        with np.errstate(over="ignore"):  # an overflow is reported below
            out[:] = array.ravel()
    finite = np.isfinite(out)
    if np.count_nonzero(finite) < out.size:
        raise _not_finite(array.ravel()[finite.argmin()])


def truth(flag: Any) -> bool:
    try:
        return bool(flag)
    except ValueError:
        raise BadValue(f"is not one truth value: {reprlib.repr(flag)}", "Return True or False.") from None


def limit_size(subject: str, size: int, remedy: str) -> None:
    if size > MAX_VALUES:
        raise TaskError(f"{subject} has {size:,} values; the limit is {MAX_VALUES:,}. {remedy}")


def _not_finite(value: float) -> BadValue:
    return BadValue(f"is not finite as a float32: {value}", "Look for a division by zero or an overflow.")
