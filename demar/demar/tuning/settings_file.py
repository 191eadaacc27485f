"""The file that a search ends in. Its first line holds a digest of the rest, so that edits are not lost."""

from hashlib import sha256
from pathlib import Path

from demar.sweeps.file import Layer
from demar_coordinator.files import write_atomically
from demar_core.errors import RunFolderError
from demar_core.yaml_text import dump_yaml

_NAME = "settings.yaml"


class SettingsFile:
    def __init__(self, folder: Path) -> None:
        self.path = folder / _NAME
        self._check()

    def write(self, settings: Layer, account: str) -> None:
        comments = "".join(f"# {line}".rstrip() + "\n" for line in account.splitlines())
        body = f"#\n{comments}\n{dump_yaml(settings)}".encode()
        self._check()  # again, since a search takes hours
        write_atomically(self.path, _first_line(body) + b"\n" + body)

    def withdraw(self) -> None:
        """An earlier search's choice should not pass for this one's."""
        if self.path.is_file() and _is_as_written(self.path):
            self.path.unlink()

    def _check(self) -> None:
        if self.path.exists() and not _is_as_written(self.path):
            raise RunFolderError(
                f"{self.path} has been edited, or demar tune did not make it. Move it, or use another --out."
            )


def _first_line(body: bytes) -> bytes:
    return f"# Made by demar tune ({sha256(body).hexdigest()[:12]}).".encode()


def _is_as_written(path: Path) -> bool:
    first, _, body = path.read_bytes().partition(b"\n")
    return first == _first_line(body)
