"""Turns observations and states into flat float32 vectors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from demar_core.arrays import Array
from demar_core.errors import TaskError
from demar_envs.described import PartDescription
from demar_envs.outside.values import BadValue, missing, numeric_array, write_finite

IMAGE_SIDE = 32
"""An array with two axes at least this long counts as an image."""

_Keys = tuple[Any, ...]
_ONE_HOT = (spaces.Discrete, spaces.MultiDiscrete)


@dataclass(frozen=True)
class _Leaf:
    """An array or a choice inside a space, and its place in the flat vector."""

    keys: _Keys
    space: Any
    place: slice
    one_hot: bool

    def description(self) -> PartDescription:
        start, stop = self.place.start, self.place.stop
        part = PartDescription(keys=list(self.keys), start=start, size=stop - start)
        if self.one_hot:
            counts = np.ravel(_counts(self.space)).astype(np.int64)
            part["one_hot"] = (start + counts.cumsum() - counts - np.ravel(self.space.start)).tolist()
        return part


class Flattener:
    """Flattens values of one space in gymnasium's order. Unlike gymnasium, it checks them first."""

    def __init__(self, space: Any, subject: str) -> None:
        """`subject` names the space in a refusal, as in "The state"."""
        self.size = 0
        self._leaves: list[_Leaf] = []
        for keys, leaf in _leaves(space, subject):
            self._add(keys, leaf)

    def _add(self, keys: _Keys, space: Any) -> None:
        start, self.size = self.size, self.size + spaces.flatdim(space)
        self._leaves.append(_Leaf(keys, space, slice(start, self.size), isinstance(space, _ONE_HOT)))

    def plain(self) -> list[Any]:
        """All that `write` depends on: each leaf's keys, shape and, for choices, their counts and starts."""
        return [
            (leaf.keys, tuple(map(int, leaf.space.shape)), _choices(leaf.space) if leaf.one_hot else None)
            for leaf in self._leaves
        ]

    @classmethod
    def from_plain(cls, leaves: list[Any]) -> "Flattener":
        flattener = cls(spaces.Dict(), "")
        for keys, shape, choices in leaves:
            kind: Any = spaces.MultiDiscrete if shape else spaces.Discrete
            flattener._add(keys, kind(choices[0], start=choices[1]) if choices else spaces.Box(0, 1, shape))
        return flattener

    @property
    def discrete(self) -> bool:
        return all(leaf.space.dtype.kind in "biu" for leaf in self._leaves)

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """The shape of the first image in the space, if it holds one."""
        shapes = (leaf.space.shape for leaf in self._leaves)
        return next((shape for shape in shapes if sum(side >= IMAGE_SIDE for side in shape) >= 2), None)

    def description(self) -> list[PartDescription]:
        return [leaf.description() for leaf in self._leaves]

    def write(self, value: Any, out: Array) -> None:
        """Fill the start of the float32 vector `out`, or raise BadValue."""
        for leaf in self._leaves:
            try:
                _write_leaf(leaf, value, out[leaf.place])
            except BadValue as fault:
                if not leaf.keys:
                    raise
                entry = "".join(f"[{key!r}]" for key in leaf.keys)
                raise BadValue(f"has an entry {entry} that {fault}", fault.remedy) from None


def space_of(value: Any) -> spaces.Space[Any]:
    """A space with the structure, shapes and dtypes of a value for which none is declared."""
    if isinstance(value, Mapping):
        return spaces.Dict({key: space_of(part) for key, part in value.items()})
    if isinstance(value, tuple):
        return spaces.Tuple(map(space_of, value))
    array = numeric_array(value)
    return spaces.Box(0, 1, array.shape, array.dtype.type)  # bounds are never read


def _leaves(space: Any, subject: str, keys: _Keys = ()) -> Iterator[tuple[_Keys, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
        for key, part in parts:
            yield from _leaves(part, subject, (*keys, key))
    elif isinstance(space, (spaces.Box, spaces.MultiBinary, *_ONE_HOT)):
        yield keys, space
    else:
        raise TaskError(
            f"{subject} uses the space {type(space).__name__}, which cannot be flattened to numbers of a "
            "fixed size. Use gymnasium's Box, Discrete, MultiDiscrete, MultiBinary, Dict or Tuple."
        )


def _write_leaf(leaf: _Leaf, value: Any, out: Array) -> None:
    try:
        for key in leaf.keys:
            value = value[key]
    except (LookupError, TypeError):
        raise missing() from None
    array = numeric_array(value, leaf.space.shape)
    if leaf.one_hot:
        out[:] = spaces.flatten(leaf.space, checked_choices(leaf.space, array))
    else:
        write_finite(array, out)


def checked_choices(space: Any, choices: Array) -> Array:
    """`choices` as integers of a Discrete or MultiDiscrete space, or raise BadValue."""
    index = choices.astype(np.float64) - space.start
    if not ((index >= 0) & (index < _counts(space)) & (index == np.floor(index))).all():
        raise BadValue(f"is {choices}, which is outside {space}", "Declare a space that holds it.")
    return choices.astype(np.int64)


def _counts(space: Any) -> Any:
    return space.n if isinstance(space, spaces.Discrete) else space.nvec


def _choices(space: Any) -> tuple[Any, Any]:
    return np.asarray(_counts(space)).tolist(), np.asarray(space.start).tolist()
