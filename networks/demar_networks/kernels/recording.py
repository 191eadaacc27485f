"""Notes which CPU kernels run on which arrays, so that they can run again without the Python between them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

Calls = list[Callable[[], None]]

_calls: ContextVar[Calls | None] = ContextVar("calls", default=None)


def recordable(kernel: Callable[..., None]) -> Callable[..., None]:
    def run(*arguments: Any) -> None:
        if (calls := _calls.get()) is not None:
            calls.append(partial(kernel, *arguments))
        kernel(*arguments)

    return run


@contextmanager
def recording() -> Iterator[Calls]:
    """PyTorch's own operations are not noted, so between kernels the block may only take views."""
    calls: Calls = []
    token = _calls.set(calls)
    try:
        yield calls
    finally:
        _calls.reset(token)
