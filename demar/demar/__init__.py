"""Multi-agent Q-learning with DEMAR and population-based exploration."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from demar_core.errors import (
    ClusterError,
    DemarError,
    DivergedError,
    RunFolderError,
    SettingsError,
    TaskError,
)

if TYPE_CHECKING:
    from demar.evaluation import Evaluation, evaluate
    from demar.policy import Policy, load_policy
    from demar.training import Result, train
    from demar_envs.parallel_view import make_env

# Imported on first use, so that the command line answers before PyTorch has loaded.
_HOMES = {
    "Evaluation": "demar.evaluation",
    "Policy": "demar.policy",
    "Result": "demar.training",
    "evaluate": "demar.evaluation",
    "load_policy": "demar.policy",
    "make_env": "demar_envs.parallel_view",
    "train": "demar.training",
}

__all__ = [
    "ClusterError",
    "DemarError",
    "DivergedError",
    "Evaluation",
    "Policy",
    "Result",
    "RunFolderError",
    "SettingsError",
    "TaskError",
    "evaluate",
    "load_policy",
    "make_env",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'demar' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
