"""Multi-agent Q-learning with DEMAR and population-based exploration."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from demar_core.errors import (
    ClusterError,
    DemarError,
    DivergedError,
    PartError,
    RunFolderError,
    SettingsError,
    TaskError,
)

if TYPE_CHECKING:
    from demar.checking import Findings, check
    from demar.evaluation import Evaluation, evaluate
    from demar.exporting import export
    from demar.policy import Policy, load_policy
    from demar.rendering import Rendering, render
    from demar.report.comparison import Comparison, compare
    from demar.sweeps.sweeping import sweep
    from demar.training import Result, train
    from demar.tuning.tuning import Tuning, tune
    from demar_envs.parallel_view import make_env

# Imported on first use, so that the command line answers before PyTorch has loaded.
_HOMES = {
    "Comparison": "demar.report.comparison",
    "Evaluation": "demar.evaluation",
    "Findings": "demar.checking",
    "check": "demar.checking",
    "Policy": "demar.policy",
    "Rendering": "demar.rendering",
    "Result": "demar.training",
    "Tuning": "demar.tuning.tuning",
    "compare": "demar.report.comparison",
    "evaluate": "demar.evaluation",
    "export": "demar.exporting",
    "load_policy": "demar.policy",
    "make_env": "demar_envs.parallel_view",
    "render": "demar.rendering",
    "sweep": "demar.sweeps.sweeping",
    "train": "demar.training",
    "tune": "demar.tuning.tuning",
}

__all__ = [
    "ClusterError",
    "Comparison",
    "DemarError",
    "DivergedError",
    "Evaluation",
    "Findings",
    "PartError",
    "Policy",
    "Rendering",
    "Result",
    "RunFolderError",
    "SettingsError",
    "TaskError",
    "Tuning",
    "check",
    "compare",
    "evaluate",
    "export",
    "load_policy",
    "make_env",
    "render",
    "sweep",
    "train",
    "tune",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'demar' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
