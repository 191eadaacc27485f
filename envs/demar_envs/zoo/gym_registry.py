"""Finds a registered Gymnasium environment."""

import importlib
from typing import Any

from demar_core.errors import TaskError, unknown_name
from demar_core.user_code import import_failure
from demar_envs.outside.loading import Factory

_EXAMPLE = "gym:lbforaging:Foraging-5x5-2p-1f-coop-v3"


def gym_factory(target: str) -> Factory:
    """`target` is `MODULE:ID`, where importing the module registers the id, or only `ID`."""
    module, _, name = target.rpartition(":")
    gymnasium = _imported("gymnasium")
    usual = set(gymnasium.registry)
    if module:
        _imported(module)
    if name not in gymnasium.registry:
        if module and (known := gymnasium.registry.keys() - usual or usual):
            raise TaskError(unknown_name("Gymnasium id", name, known).partition(" Choices:")[0])
        raise TaskError(f"Unknown Gymnasium id '{name}'. Name the module that registers it: {_EXAMPLE}.")

    def make(**args: Any) -> Any:
        return gymnasium.make(name, disable_env_checker=True, **args)  # the checker expects one agent

    return make


def _imported(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        raise TaskError(import_failure(module, "FACTORY", error)) from error
