"""Finds what would make a user's part go wrong silently, by watching it run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import is_dataclass
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from demar_core.errors import PartError
from demar_core.user_code import place_of
from demar_networks.building import seeded

Outputs = tuple[Tensor, ...]


def audited(
    attempt: Callable[[], Outputs],
    tensors: dict[str, Tensor],
    inputs: Sequence[Any],
    may_be_random: bool,
    fault: Callable[[str], PartError],
) -> Outputs:
    """The outputs of `attempt`, which runs a module that holds `tensors` on `inputs`."""
    given = [entry for value in inputs for entry in _named_tensors("", value)]
    held_before = {name: tensor.clone() for name, tensor in tensors.items()}
    given_before = [tensor.clone() for _, tensor in given]
    with seeded(0):
        outputs = attempt()
    for name, tensor in tensors.items():
        if not _same(tensor, held_before[name]):
            raise fault(
                f"changes `{name}`. Only the optimiser and a bonus's record() may change a module; "
                "LayerNorm can stand in for BatchNorm."
            )
    for (name, tensor), before in zip(given, given_before, strict=True):
        if not _same(tensor, before):
            raise fault(f"changes {f'`{name}` of ' if name else ''}its input in place. Change a clone of it.")

    def repeats(seed: int) -> bool:
        with seeded(seed):
            return all(map(_same, outputs, attempt()))

    if not repeats(0):
        raise fault(
            "gives another result for the same input. It may keep nothing between calls, "
            "and may draw random numbers only from PyTorch."
        )
    if not (may_be_random or repeats(1)):
        raise fault("draws random numbers, which an agent network may not. Set any dropout to 0.")
    if all(output.isfinite().all() for output in outputs):
        _check_gradient(outputs, [*tensors.values(), *(tensor for _, tensor in given)], fault)
    return outputs


def _named_tensors(name: str, value: Any) -> Iterator[tuple[str, Tensor]]:
    if isinstance(value, Tensor):
        yield name, value
    elif is_dataclass(value):
        for field, inner in vars(value).items():
            yield from _named_tensors(f"{name}.{field}".lstrip("."), inner)


def _same(first: Tensor, second: Tensor) -> bool:
    """With a tolerance, since a GPU may sum in any order."""
    return first.shape == second.shape and first.double().allclose(second.double(), atol=1e-6, equal_nan=True)


def _check_gradient(outputs: Outputs, sources: list[Tensor], fault: Callable[[str], PartError]) -> None:
    totals = [output.sum() for output in outputs if output.requires_grad]
    sources = [source for source in sources if source.requires_grad]
    if not (totals and sources):
        return
    try:
        slopes = torch.autograd.grad(totals, sources, retain_graph=True, materialize_grads=True)
    except Exception as error:
        raise fault(f"cannot be differentiated{place_of(error)}: {error}") from error
    if not all(slope.isfinite().all() for slope in slopes):
        raise fault("has a gradient that is not finite, as a square root has at 0.")


class _NanFound(Exception):
    """Its message is the operation's name."""


class _StopAtNan(TorchFunctionMode):
    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = function(*args, **kwargs or {})
        if isinstance(result, Tensor) and "empty" not in function.__name__ and result.isnan().any():
            raise _NanFound(function.__name__)
        return result


def first_nan(attempt: Callable[[], object]) -> str:
    """A sentence on where `attempt` first makes a NaN, if it does."""
    try:
        with _StopAtNan():
            attempt()
    except PartError as error:
        if isinstance(found := error.__cause__, _NanFound):
            return f" The first NaN comes from `{found}`{place_of(found)}."
    return ""
