"""What the parts of an exploration method are built from."""

from dataclasses import dataclass

import numpy as np
import torch

from demar_core.settings import Settings
from demar_core.task import TaskSpec
from demar_learner.values import Values
from demar_networks.kernels import Kernels


@dataclass(frozen=True)
class Workshop:
    spec: TaskSpec
    settings: Settings
    values: Values
    """The members that the learner trains."""
    kernels: Kernels
    device: torch.device
    rng: np.random.Generator
    """The learner's, which it saves."""
