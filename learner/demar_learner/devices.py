"""The device that the learner trains on."""

import os
import re
import shutil
from importlib.util import find_spec

import torch

from demar_core.errors import SettingsError


def open_device(name: str, fused: bool = False) -> torch.device:
    """Refuses a device that this machine does not have."""
    if name == "cpu":
        return torch.device(name)
    if not (cuda := re.fullmatch(r"cuda(?::([0-9]+))?", name)):
        raise SettingsError(f"device={name!r}: should be cpu, cuda or cuda:N.")
    if torch.version.cuda is None:
        raise SettingsError(f"device={name} needs a CUDA build of PyTorch, not {torch.__version__}.")
    index, count = int(cuda[1] or 0), torch.cuda.device_count()
    if index >= count:
        raise SettingsError(f"device={name} does not exist: PyTorch sees {count} GPUs here, numbered from 0.")
    if fused and not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
        raise SettingsError("The GPU's kernels need a C compiler. Install gcc, or set fused=false.")
    if fused and not find_spec("triton"):
        raise SettingsError("The GPU's kernels need Triton. Install triton, or set fused=false.")
    return torch.device("cuda", index)
