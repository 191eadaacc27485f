"""A checkpoint: immutable files, and a manifest that names them. Replacing the manifest commits a save."""

from functools import partial
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, ValidationError

from demar_coordinator.files import write_atomically
from demar_core.arrays import Segments, State
from demar_core.errors import RunFolderError
from demar_proto.state_codec import decode_state, encode_state

FORMAT_VERSION = 1


def check_format(version: int, what: str) -> None:
    if version != FORMAT_VERSION:
        raise RunFolderError(
            f"{what} has format {version}, and this release of demar reads format {FORMAT_VERSION}. "
            "Use the release named in versions.json, or a later one."
        )


class _Format(BaseModel):
    format: int


class _Manifest(_Format):
    parts: dict[str, str]
    """The SHA-256 digest of each part that is rewritten at every save."""
    segments: dict[str, str]
    """The same for parts that are written once."""


class Checkpoint:
    def __init__(self, folder: Path) -> None:
        self._folder, self._manifest_path = folder, folder / "manifest.json"

    def exists(self) -> bool:
        return self._manifest_path.exists()

    def save(self, parts: dict[str, State], segments: Segments) -> None:
        stored = self.stored_segments()
        self.commit(
            {name: self.write(name, encode_state(state)) for name, state in parts.items()},
            {
                name: stored.get(name) or self.write(name, encode_state(get()))
                for name, get in segments.items()
            },
        )

    def write(self, name: str, data: bytes) -> str:
        """Store a file for a later `commit`, and return its digest."""
        self._folder.mkdir(exist_ok=True)
        digest = sha256(data).hexdigest()
        write_atomically(self._path(name, digest), data)
        return digest

    def commit(self, parts: dict[str, str], segments: dict[str, str]) -> None:
        """Make these files, given by name and digest, the checkpoint. All others are deleted."""
        manifest = _Manifest(format=FORMAT_VERSION, parts=parts, segments=segments)
        write_atomically(self._manifest_path, manifest.model_dump_json(indent=2).encode())
        named = {self._path(*entry) for entry in (parts | segments).items()}
        for leftover in {*self._folder.glob("*.safetensors"), *self._folder.glob(".*.partial")} - named:
            leftover.unlink()

    def stored_segments(self) -> dict[str, str]:
        return self._manifest().segments if self.exists() else {}

    def holds(self, part: str) -> bool:
        return self.exists() and part in self._manifest().parts

    def check_manifest(self) -> None:
        """Refuse one that is damaged or from a newer release."""
        if self.exists():
            self._manifest()

    def verify(self) -> None:
        """Refuse a checkpoint with a missing or damaged file."""
        manifest = self._manifest()
        for name in manifest.parts | manifest.segments:
            self.read(name)

    def part(self, name: str) -> State:
        """A part or a segment."""
        return decode_state(self.read(name))

    def segments(self) -> Segments:
        return {name: partial(self.part, name) for name in self._manifest().segments}

    def read(self, name: str) -> bytes:
        manifest = self._manifest()
        if (digest := (manifest.parts | manifest.segments).get(name)) is None:
            raise RunFolderError(f"The checkpoint is damaged: {self._manifest_path} does not name '{name}'.")
        path = self._path(name, digest)
        if not path.is_file():
            raise RunFolderError(f"The checkpoint is incomplete: {path} is missing.")
        data = path.read_bytes()
        if sha256(data).hexdigest() != digest:
            raise RunFolderError(f"The checkpoint is damaged: {path} is not as it was saved.")
        return data

    def _path(self, name: str, digest: str) -> Path:
        return self._folder / f"{name}.{digest[:16]}.safetensors"

    def _manifest(self) -> _Manifest:
        if not self.exists():
            raise RunFolderError(f"There is no checkpoint in {self._folder.parent}.")
        text = self._manifest_path.read_bytes()
        try:
            check_format(_Format.model_validate_json(text).format, f"The checkpoint in {self._folder}")
            return _Manifest.model_validate_json(text)
        except ValidationError:
            raise RunFolderError(
                f"The checkpoint is damaged: {self._manifest_path} cannot be read."
            ) from None
