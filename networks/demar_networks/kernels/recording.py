"""A CPU's counterpart of a CUDA graph: work is noted once, then repeated on the same memory.

A repeat skips the work's Python, its views, its allocations and autograd, which on small networks cost as
much as the arithmetic. As in a graph, the work may not read its tensors' values on the host.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

Call = Callable[[], Any]

_calls: ContextVar[list[Call] | None] = ContextVar("calls", default=None)
_ALLOCATIONS = ("empty", "empty_like", "new_empty", "empty_strided", "new_empty_strided")
_CONSTANTS = ("zeros", "zeros_like", "new_zeros", "ones_like", "full", "scalar_tensor")
_COPIES = ("_to_copy", "clone")


def recordable(kernel: Callable[..., None]) -> Callable[..., None]:
    """For a kernel that PyTorch does not see, and that writes into its arguments."""

    def run(*arguments: Any) -> None:
        if (calls := _calls.get()) is not None:
            calls.append(partial(kernel, *arguments))
        kernel(*arguments)

    return run


class Recording:
    """Does `work`. A call does it again, on whatever its tensors then hold."""

    def __init__(self, work: Callable[[], None], most_bytes: int) -> None:
        self._calls: list[Call] = []
        token = _calls.set(self._calls)
        try:
            with _Noting(self._calls, most_bytes) as noting:
                work()
        finally:
            _calls.reset(token)
        self.nbytes = noting.nbytes
        """Of every tensor that the work made, since all are kept. Above `most_bytes`, it cannot be called."""

    def __call__(self) -> None:
        for call in self._calls:
            call()


class _Noting(TorchDispatchMode):
    def __init__(self, calls: list[Call], most_bytes: int) -> None:
        super().__init__()
        self._calls, self._most_bytes, self.nbytes = calls, most_bytes, 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or PyTorch would spend seconds on importing its compiler

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = op(*args, **(kwargs or {}))
        args, kwargs, results = tree_map_only(Tensor, _alias, (args, kwargs or {}, _results(result)))
        if op._schema.is_mutable:
            self._calls.append(partial(op._op, *args, **kwargs))
        elif not all(isinstance(each, Tensor) for each in results):
            raise RuntimeError(f"{op} reads a value, so it cannot be recorded.")
        elif results and not _is_view(results[0], args):
            self.nbytes += sum(each.nbytes for each in results)
            if op._opname not in _ALLOCATIONS:
                self._calls.append(_into(results, op, args, kwargs))
        if self.nbytes > self._most_bytes:
            self._calls.clear()  # which lets the memory go
        return result


def _results(result: Any) -> list[Any]:
    """A backward operation gives None for each slope that nobody asked for."""
    return [each for each in tree_leaves(result) if each is not None]


def _alias(tensor: Tensor) -> Tensor:
    """The same memory, which autograd will never hear of."""
    storage, offset = tensor.untyped_storage(), tensor.storage_offset()
    return tensor.new_empty(0).set_(storage, offset, tensor.shape, tensor.stride())


def _is_view(result: Tensor, args: Any) -> bool:
    given = (each for each in tree_leaves(args) if isinstance(each, Tensor))
    return result.untyped_storage().data_ptr() in {each.untyped_storage().data_ptr() for each in given}


def _into(results: list[Tensor], op: Any, args: Any, kwargs: dict[str, Any]) -> Call:
    """What computes `results` again where they are."""
    if op._opname in _CONSTANTS:
        return partial(results[0].copy_, results[0].clone())
    if op._opname in _COPIES:
        return partial(results[0].copy_, args[0])
    if writer := _writing_form(op):
        names = [argument.name for argument in writer._schema.arguments if argument.is_out]
        if len(names) == len(results):
            return partial(writer._op, *args, **kwargs, **dict(zip(names, results, strict=True)))
    return lambda: torch._foreach_copy_(results, _results(op(*args, **kwargs)))


@cache
def _writing_form(op: Any) -> Any:
    """The overload of `op` that takes its results as arguments, if it has one."""

    def inputs(overload: Any) -> list[tuple[str, str]]:
        return [(each.name, str(each.type)) for each in overload._schema.arguments if not each.is_out]

    overloads = (getattr(op.overloadpacket, name) for name in op.overloadpacket.overloads())
    return next((each for each in overloads if each._schema.is_mutable and inputs(each) == inputs(op)), None)
