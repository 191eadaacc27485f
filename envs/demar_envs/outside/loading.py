"""Finds an environment's factory in an installed module or in the user's file."""

import importlib
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

from demar_core.errors import TaskError, unknown_name
from demar_core.user_code import find_file, import_failure, public_callables, run_file, submodules

Factory = Callable[..., Any]


def factory_in_module(module_name: str, name: str) -> Factory:
    if module_name.endswith(".py"):
        raise TaskError(f"A file needs no prefix. Did you mean '{module_name}:{name}'?")
    parts = module_name.split(".")
    if not all(part.isidentifier() for part in parts):
        raise TaskError(
            f"'{module_name}' is not a module name. An example: pettingzoo:mpe2.simple_spread_v4."
        )
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        if parts[:2] == ["pettingzoo", "mpe"]:
            raise TaskError(_moved_to_mpe2(parts[-1])) from error
        raise TaskError(import_failure(module_name, "FACTORY", error)) from error
    if not hasattr(module, name) and (modules := submodules(module_name)):
        raise TaskError(f"The package {module_name} has no '{name}'. Its modules: {', '.join(modules)}.")
    return _factory(module, name, module_name)


def factory_in_file(path: Path, name: str) -> Factory:
    return _factory(run_file(find_file(path, TaskError), TaskError), name, str(path))


def _factory(module: ModuleType, name: str, source: str) -> Factory:
    factory = getattr(module, name, None)
    if callable(factory):
        return factory
    if factory is not None:
        raise TaskError(
            f"'{name}' in {source} is of type {type(factory).__name__}. "
            "Name a function or class that makes a new environment on each call."
        )
    public = public_callables(module)
    if name == "parallel_env" and "env" in public:
        raise TaskError(
            f"{source} has `env` but no `parallel_env`, so it seems to be a turn-based (AEC) environment. "
            "Only parallel environments can be trained; if `env` makes one, end the task with ':env'."
        )
    raise TaskError(f"In {source}: {unknown_name('factory', name, public)}")


def _moved_to_mpe2(name: str) -> str:
    modules = submodules("mpe2")
    nearest = get_close_matches(name, modules, n=1) or ["simple_spread_v4"]
    return (
        f"pettingzoo.mpe has moved to the package mpe2{'' if modules else ' (pip install mpe2)'}. "
        f"Did you mean 'pettingzoo:mpe2.{nearest[0]}'?"
    )
