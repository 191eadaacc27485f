"""Finds an environment's factory in an installed module or in the user's file."""

import hashlib
import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

from demar_core.errors import TaskError, unknown_name
from demar_envs.zoo.user_code import describe_failure, user_code

Factory = Callable[..., Any]


def factory_in_module(module_name: str, name: str) -> Factory:
    if module_name.endswith(".py"):
        raise TaskError(f"A file needs no prefix. Did you mean '{module_name}:{name}'?")
    if not all(part.isidentifier() for part in module_name.split(".")):
        raise TaskError(
            f"'{module_name}' is not a module name. An example: pettingzoo:mpe2.simple_spread_v4."
        )
    try:
        module = importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise TaskError(_import_failure(module_name, error)) from error
    if not hasattr(module, name) and (submodules := _submodules(module_name)):
        raise TaskError(f"The package {module_name} has no '{name}'. Its modules: {', '.join(submodules)}.")
    return _factory(module, name, module_name)


def factory_in_file(path: Path, name: str) -> Factory:
    path = path.expanduser()
    if not path.is_file():
        nearest = get_close_matches(path.name, [other.name for other in path.parent.glob("*.py")], n=1)
        hint = f" Did you mean '{path.with_name(nearest[0])}'?" if nearest else ""
        raise TaskError(f"There is no file {path.absolute()}.{hint}")
    return _factory(_run_file(path.resolve()), name, str(path))


def _run_file(path: Path) -> ModuleType:
    """Import under a private name, with the file's folder last on the path, so that nothing is displaced."""
    folder = str(path.parent)
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.invalidate_caches()
    name = f"_demar_task_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    # A search location makes relative imports of neighbours work too.
    spec = importlib.util.spec_from_file_location(name, path, submodule_search_locations=[folder])
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)  # dataclasses look their module up
    with user_code(f"Importing {path.name}"):
        spec.loader.exec_module(module)
    return module


def _factory(module: ModuleType, name: str, source: str) -> Factory:
    factory = getattr(module, name, None)
    if callable(factory):
        return factory
    if factory is not None:
        raise TaskError(
            f"'{name}' in {source} is of type {type(factory).__name__}. "
            "Name a function or class that makes a new environment on each call."
        )
    public = {key: value for key, value in vars(module).items() if callable(value) and key[0] != "_"}
    if name == "parallel_env" and "env" in public:
        raise TaskError(
            f"{source} has `env` but no `parallel_env`, so it seems to be a turn-based (AEC) environment. "
            "Only parallel environments can be trained; if `env` makes one, end the task with ':env'."
        )
    raise TaskError(f"In {source}: {unknown_name('factory', name, public)}")


def _import_failure(module_name: str, error: BaseException) -> str:
    parts = module_name.split(".")
    if parts[:2] == ["pettingzoo", "mpe"]:
        return _moved_to_mpe2(parts[-1])
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if not missing or not f"{module_name}.".startswith(f"{missing}."):
        return describe_failure(f"Importing {module_name}", error)
    package, _, last = missing.rpartition(".")
    if package:
        return unknown_name(f"{package} module", last, _submodules(package))
    if Path(f"{missing}.py").is_file():
        return f"No package '{missing}' is installed. For the file of that name, use '{missing}.py:FACTORY'."
    nearest = get_close_matches(missing, [module.name for module in pkgutil.iter_modules()], n=1, cutoff=0.7)
    remedy = f"Did you mean '{nearest[0]}'? Otherwise install it." if nearest else "Install it with pip."
    return f"No package '{missing}' is installed. {remedy}"


def _moved_to_mpe2(name: str) -> str:
    modules = _submodules("mpe2")
    nearest = get_close_matches(name, modules, n=1) or ["simple_spread_v4"]
    return (
        f"pettingzoo.mpe has moved to the package mpe2{'' if modules else ' (pip install mpe2)'}. "
        f"Did you mean 'pettingzoo:mpe2.{nearest[0]}'?"
    )


def _submodules(package: str) -> list[str]:
    spec = importlib.util.find_spec(package)
    folders = (spec and spec.submodule_search_locations) or []
    return [module.name for module in pkgutil.iter_modules(folders) if module.name[0] != "_"]
