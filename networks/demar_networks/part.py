"""Runs a user's part, which is written for one network, with the weights of any member and copy."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from demar_core.errors import DivergedError, PartError
from demar_core.parts import PartSetting
from demar_core.user_code import describe_failure
from demar_networks.audit import Outputs, audited, first_nan
from demar_networks.building import Sizes, builder
from demar_networks.module_layout import ModuleLayout


class _Holder(nn.Module):
    """`functional_call` runs only `forward`. This one runs any work, such as a whole loop over time."""

    def __init__(self, part: nn.Module) -> None:
        super().__init__()
        self.part = part

    def forward(self, work: Callable[[], Outputs]) -> Outputs:
        return work()


class Part:
    """Like a built-in network, it holds no weights."""

    def __init__(self, setting: PartSetting, sizes: Sizes, seed: int, device: torch.device) -> None:
        build = builder(setting, sizes)
        self.setting, self.module, self._device = setting, build(seed), device
        self.layout = ModuleLayout(self.module, build, device)
        self.may_be_random = True
        self.on_trial = False
        """Whether each call is also checked for what only costly checks can find."""
        self._holder = _Holder(self.module)
        # Looking for tied weights on each call would take as long as a small module does to run.
        named = [
            *self.module.named_parameters(remove_duplicate=False),
            *self.module.named_buffers(remove_duplicate=False),
        ]
        self._has_ties = len({id(tensor) for _, tensor in named}) < len(named)

    def run(
        self, copy: Tensor, work: Callable[..., Outputs], *inputs: Any, method: str = "forward"
    ) -> Outputs:
        """Do `work(*inputs)`, which calls the module's `method`, while the module holds `copy` [P]."""
        tensors = self.layout.tensors(copy)
        attempt = partial(self._attempt, tensors, partial(work, *inputs))
        if self.on_trial:
            return audited(attempt, tensors, inputs, self.may_be_random, partial(self.fault, method=method))
        return attempt()

    def run_finite(
        self, copy: Tensor, work: Callable[..., Outputs], *inputs: Any, method: str = "forward"
    ) -> Outputs:
        """`run`, for outputs that must be finite."""
        outputs = self.run(copy, work, *inputs, method=method)
        if not all(output.isfinite().all() for output in outputs):
            source = first_nan(lambda: self._attempt(self.layout.tensors(copy), partial(work, *inputs)))
            fault = self.fault(f"returned numbers that are not finite.{source}", method)
            raise fault if self.on_trial else DivergedError(str(fault))
        return outputs

    def change(self, copy: Tensor, method: str, *inputs: Any) -> None:
        """Call a method that may change the module's buffers, and keep the changes in `copy` [P]."""
        views = self.layout.tensors(copy.detach())
        shared = {name: view.clone() for name, view in views.items() if name not in self.layout.shapes}
        tensors = views | shared
        with torch.no_grad():
            self._attempt(tensors, partial(getattr(self.module, method), *inputs))
            for name, view in views.items():
                if tensors[name].shape != view.shape or (name in shared and not tensors[name].equal(view)):
                    raise self.fault(f"changes `{name}`, which must be float32 and keep its shape.", method)
                if name not in shared:
                    view.copy_(tensors[name])

    def _attempt(self, tensors: dict[str, Tensor], work: Callable[[], Outputs]) -> Outputs:
        """A tensor that the module replaces is replaced in `tensors`."""
        held = {f"part.{name}": tensor for name, tensor in tensors.items()}
        try:
            outputs = torch.func.functional_call(self._holder, held, (work,), tie_weights=self._has_ties)
        except (PartError, DivergedError):  # about this part's outputs, or from a part that it called
            raise
        except (Exception, SystemExit) as error:
            raise PartError(describe_failure(str(self.setting), error)) from error
        tensors.update(zip(tensors, held.values(), strict=True))
        return outputs

    def checked(self, output: Any, what: str, method: str = "forward", **shape: int) -> Tensor:
        """`output` as float32, if it has the `shape`, whose sizes are given by their letters."""
        wanted = f"{what} of shape [{', '.join(shape)}], here {list(shape.values())}"
        if not isinstance(output, Tensor):
            raise self.fault(f"returned {type(output).__name__}. It should return {wanted}.", method)
        if output.shape != tuple(shape.values()):
            raise self.fault(f"returned shape {list(output.shape)}. It should return {wanted}.", method)
        if output.device != self._device:
            raise self.fault(f"returned a tensor on {output.device}, not on {self._device}.", method)
        return output.float()

    def fault(self, problem: str, method: str = "forward") -> PartError:
        """An error that names the setting, and the line where `method` is defined."""
        function = getattr(self.module, method)
        function = inspect.unwrap(function.func if isinstance(function, partial) else function)
        code = getattr(function, "__code__", None)
        subject = f"{code.co_name}() at {code.co_filename}, line {code.co_firstlineno}," if code else "It"
        return PartError(f"{self.setting}: {subject} {problem}")
