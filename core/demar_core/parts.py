"""How settings name a user's own part of a method, as `FILE.py:NAME` or `MODULE:NAME`."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import AfterValidator
from pydantic_core import PydanticCustomError

from demar_core.errors import PartError, unknown_name
from demar_core.user_code import failing_as, find_file, import_failure, public_callables, run_file


def names_a_part(text: str) -> bool:
    source, _, name = text.rpartition(":")
    return name.isidentifier() and (source.endswith(".py") or all(map(str.isidentifier, source.split("."))))


def part_or(*built_in: str) -> AfterValidator:
    """Checks a setting that names a user's part, or one of ours."""

    def check(text: str) -> str:
        if text in built_in or names_a_part(text):
            return text
        if text.endswith(".py"):
            raise ValueError(f"should also name a class or function, as in '{text}:NAME'")
        if built_in and ":" not in text:
            raise PydanticCustomError("unknown_part", "is not built in", {"built_in": built_in})
        raise ValueError("should be FILE.py:NAME or MODULE:NAME")

    return AfterValidator(check)


@dataclass(frozen=True)
class PartSetting:
    key: str
    """Such as `learner.mixer`."""
    text: str
    args: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.key}={self.text}"

    def file(self) -> Path | None:
        """The file that is named, which must exist, or None for a module. Runs nothing."""
        source = self.text.rpartition(":")[0]
        with self._named():
            return find_file(Path(source), PartError) if source.endswith(".py") else None

    def load(self) -> Any:
        """Run the user's code, and return what has the name in it."""
        source, _, name = self.text.rpartition(":")
        file = self.file()
        with self._named():
            module = _from_file(file) if file else _imported(source, name)
            if not hasattr(module, name):
                raise PartError(unknown_name("class or function", name, public_callables(module)))
        return getattr(module, name)

    @contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except PartError as error:
            raise PartError(f"{self}: {error}") from error.__cause__


def _from_file(path: Path) -> ModuleType:
    with failing_as(PartError, f"Reading {path}"):
        content = path.read_bytes()
    return _run_once(path, content)


@cache
def _run_once(path: Path, content: bytes) -> ModuleType:
    """Several roles and parts may name one file. It runs again only after an edit."""
    return run_file(path, PartError)


def _imported(module_name: str, name: str) -> ModuleType:
    try:
        return importlib.import_module(module_name)
    except (Exception, SystemExit) as error:
        raise PartError(import_failure(module_name, name, error)) from error
