"""The arguments of each grid task."""

from typing import Annotated

from pydantic import AfterValidator, Field

from demar_core.parsing import Section, Whole

LARGEST_SIZE = 100


def _size_from(smallest: int, cause: str) -> AfterValidator:
    def check(size: int) -> int:
        if size < smallest:
            raise ValueError(f"should be at least {smallest}, or {cause}")
        if size > LARGEST_SIZE:
            raise ValueError(
                f"should be at most {LARGEST_SIZE}, so that a solution fits well within the default 300 steps"
            )
        return size

    return AfterValidator(check)


_PassSize = Annotated[Whole, _size_from(4, "an agent would start inside the wall")]
_SecretRoomSize = Annotated[Whole, _size_from(5, "three rooms and the walls between them would not fit")]
_PushBoxSize = Annotated[Whole, _size_from(5, "the box would start at the border")]
_RoomSize = Annotated[Whole, _size_from(3, "an agent would start in the goal")]


class GridArgs(Section):
    size: int
    """The side of the square grid, in cells. The layout scales with it."""
    max_steps: Whole = Field(default=300, ge=1)
    """The time limit."""


class PassArgs(GridArgs):
    size: _PassSize = 30


class LargePassArgs(GridArgs):
    size: _PassSize = 50


class SecretRoomArgs(GridArgs):
    size: _SecretRoomSize = 25


class PushBoxArgs(GridArgs):
    size: _PushBoxSize = 15


class LargePushBoxArgs(GridArgs):
    size: _PushBoxSize = 25


class RoomArgs(GridArgs):
    size: _RoomSize = 30
