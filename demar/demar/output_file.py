"""The one file that a command makes from a run."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

from demar_coordinator.files import write_atomically
from demar_coordinator.run_folder import file_errors
from demar_core.errors import SettingsError


class OutputFile:
    """`out`, or else `default`. It may replace only a file that is empty or that `is_ours` recognises."""

    def __init__(
        self, out: str | PathLike[str] | None, default: Path, is_ours: Callable[[Path], bool]
    ) -> None:
        self.path = default if out is None else Path(out).expanduser()
        self._is_ours = is_ours
        if self.path.suffix.lower() != default.suffix:
            raise SettingsError(f"--out {self.path}: should name a file that ends in {default.suffix}.")
        self._check()

    def write(self, data: bytes) -> None:
        self._check()  # again, since making `data` takes a while
        with file_errors(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path.resolve(), data)

    def _check(self) -> None:
        path = self.path
        with file_errors(path):
            if path.exists() and not (path.is_file() and (not path.stat().st_size or self._is_ours(path))):
                raise SettingsError(f"{path} exists, and demar did not make it. Choose another --out.")
