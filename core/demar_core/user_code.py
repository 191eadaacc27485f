"""Loads users' own files and modules, and explains an exception in them by saying where to look."""

import hashlib
import importlib
import importlib.util
import pkgutil
import sys
import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType

from demar_core.errors import DemarError, unknown_name

_PLUMBING = {"demar_core", "demar_envs", "demar_learner", "demar_networks", "torch"}
"""Packages that call users' code or are called by it, and so are not where its fault lies."""


@contextmanager
def failing_as(kind: type[DemarError], doing: str) -> Iterator[None]:
    """Run code that is not ours. `doing` starts the message, as in "Importing my_env.py"."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise kind(describe_failure(doing, error)) from error


def describe_failure(doing: str, error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        cause, place = error.msg, f" at {error.filename}, line {error.lineno}"
    else:
        cause, place = str(error), place_of(error)
    message = f"{doing} failed{place}: {type(error).__name__}" + (f": {cause}" if cause else "")
    if isinstance(error, ModuleNotFoundError):
        message += ". Install the package that provides it."
    return message


def place_of(error: BaseException) -> str:
    """The innermost line of the user's own files, or else of an installed package."""
    packages = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))
    python = (sysconfig.get_path("stdlib"), "<frozen")
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _PLUMBING
    ]
    own = [(file, line) for file, line in lines if not file.startswith(packages + python)]
    suspects = own or [(file, line) for file, line in lines if file.startswith(packages)]
    return " at {}, line {}".format(*suspects[-1]) if suspects else ""


def find_file(path: Path, kind: type[DemarError]) -> Path:
    path = path.expanduser()
    if not path.is_file():
        nearest = get_close_matches(path.name, [other.name for other in path.parent.glob("*.py")], n=1)
        hint = f" Did you mean '{path.with_name(nearest[0])}'?" if nearest else ""
        raise kind(f"There is no file {path.absolute()}.{hint}")
    return path.resolve()


def run_file(path: Path, kind: type[DemarError]) -> ModuleType:
    """Import under a private name, its folder and its package's last on the path, displacing nothing."""
    folder = str(path.parent)
    root = next(above for above in path.parents if not (above / "__init__.py").is_file())
    sys.path += [place for place in dict.fromkeys((folder, str(root))) if place not in sys.path]
    importlib.invalidate_caches()
    name = f"_demar_file_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    # A search location makes relative imports of neighbours work too.
    spec = importlib.util.spec_from_file_location(name, path, submodule_search_locations=[folder])
    assert spec and spec.loader
    module = sys.modules[name] = importlib.util.module_from_spec(spec)  # dataclasses look their module up
    with failing_as(kind, f"Importing {path.name}"):
        spec.loader.exec_module(module)
    return module


def import_failure(module_name: str, name: str, error: BaseException) -> str:
    """Why a module could not be imported to look `name` up in it."""
    missing = error.name if isinstance(error, ModuleNotFoundError) else None
    if not missing or not f"{module_name}.".startswith(f"{missing}."):
        return describe_failure(f"Importing {module_name}", error)
    package, _, last = missing.rpartition(".")
    if package:
        return unknown_name(f"{package} module", last, submodules(package))
    if Path(f"{missing}.py").is_file():
        return f"No package '{missing}' is installed. For the file of that name, use '{missing}.py:{name}'."
    nearest = get_close_matches(missing, [module.name for module in pkgutil.iter_modules()], n=1, cutoff=0.7)
    remedy = f"Did you mean '{nearest[0]}'? Otherwise install it." if nearest else "Install it with pip."
    return f"No package '{missing}' is installed. {remedy}"


def submodules(package: str) -> list[str]:
    spec = importlib.util.find_spec(package)
    folders = (spec and spec.submodule_search_locations) or []
    return [module.name for module in pkgutil.iter_modules(folders) if module.name[0] != "_"]


def public_callables(module: ModuleType) -> list[str]:
    return [name for name, value in vars(module).items() if callable(value) and name[0] != "_"]
