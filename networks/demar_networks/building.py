"""Makes an `nn.Module` of the class or function that a setting names."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import nn

from demar_core.errors import PartError, unknown_name
from demar_core.parts import PartSetting
from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_core.user_code import failing_as
from demar_networks.module_layout import tensors_of


@dataclass(frozen=True)
class Sizes:
    """Given to a constructor or function that has a parameter named `sizes`."""

    agents: int
    """N"""
    actions: int
    """A"""
    observation: int
    """O: an agent's encoded observation."""
    state: int
    """S: the encoded state."""
    inputs: int
    """I: an agent network's input."""


def sizes_of(spec: TaskSpec, settings: Settings) -> Sizes:
    observation, state = (part.size + sum(part.levels or ()) for part in (spec.observation, spec.state))
    inputs = observation + spec.actions * settings.learner.last_action + spec.agents
    return Sizes(spec.agents, spec.actions, observation, state, inputs)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed PyTorch's random numbers, and put those of the CPU back afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` takes a millisecond
        for generator in torch.cuda.default_generators:
            generator.manual_seed(seed)
        yield


class _Function(nn.Module):
    def __init__(self, function: Callable[..., Any], /, **args: Any) -> None:
        super().__init__()
        self.forward = partial(function, **args)


def builder(setting: PartSetting, sizes: Sizes) -> Callable[[int], nn.Module]:
    """What makes a new module from a seed."""
    found = setting.load()
    if inspect.isclass(found) and issubclass(found, nn.Module):
        make, takes = found, None if found.__init__ is nn.Module.__init__ else found.__init__
    elif inspect.isfunction(found):
        make, takes = partial(_Function, found), found  # type: ignore[assignment]
    else:
        kind = "another class" if inspect.isclass(found) else f"an instance of {type(found).__name__}"
        raise PartError(f"{setting}: Name a subclass of torch.nn.Module or a function. This is {kind}.")
    # The first parameter is `self`, or the function's input.
    signature = inspect.signature(takes, annotation_format=Format.STRING) if takes else inspect.Signature()
    parameters = list(signature.parameters.values())[1:]
    args = _arguments(setting, parameters, sizes)

    def build(seed: int) -> nn.Module:
        with seeded(seed), failing_as(PartError, f"{setting}: Making it"):
            module = make(**deepcopy(args))
            tensors = tensors_of(module)
        for name, tensor in tensors.items():
            _check_tensor(f"{setting}: `{name}`", tensor)
        return module

    return build


def _arguments(setting: PartSetting, parameters: list[inspect.Parameter], sizes: Sizes) -> dict[str, Any]:
    named = {
        each.name: each for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    }
    ours = {"sizes": sizes} if named.pop("sizes", None) else {}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    for name in setting.args:
        if name not in named and not takes_any:
            raise PartError(f"{setting}: {unknown_name('argument', name, named)}")
    for name, parameter in named.items():
        if parameter.default is parameter.empty and name not in setting.args:
            hint = "" if ours else ", or name it `sizes` to be given the task's sizes"
            raise PartError(
                f"{setting}: It needs the argument '{name}'. Set {setting.key}_args.{name}{hint}."
            )
    return setting.args | ours


def _check_tensor(subject: str, tensor: torch.Tensor) -> None:
    if nn.parameter.is_lazy(tensor):
        raise PartError(f"{subject} has no shape yet. Use layers of a fixed size, not lazy ones.")
    if isinstance(tensor, nn.Parameter) and tensor.dtype != torch.float32:
        raise PartError(f"{subject} is {tensor.dtype}. Parameters must be float32.")
    if isinstance(tensor, nn.Parameter) and not tensor.isfinite().all():
        raise PartError(f"{subject} starts with numbers that are not finite.")
