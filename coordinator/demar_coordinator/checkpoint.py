"""A checkpoint: immutable files, and a manifest that names them. Replacing the manifest commits a save."""

from functools import partial
from hashlib import file_digest, sha256
from pathlib import Path

from pydantic import BaseModel, ValidationError

from demar_coordinator.files import write_atomically
from demar_core.arrays import Segments, State
from demar_core.errors import RunFolderError
from demar_proto.state_codec import encode_state, read_state

FORMAT_VERSION = 1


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
        self._folder.mkdir(exist_ok=True)
        stored = self._manifest().segments if self.exists() else {}
        manifest = _Manifest(
            format=FORMAT_VERSION,
            parts={name: self._write(name, state) for name, state in parts.items()},
            segments={
                name: stored.get(name) or self._write(name, fetch()) for name, fetch in segments.items()
            },
        )
        write_atomically(self._manifest_path, manifest.model_dump_json(indent=2).encode())
        named = {self._path(*entry) for entry in (manifest.parts | manifest.segments).items()}
        for leftover in {*self._folder.glob("*.safetensors"), *self._folder.glob(".*.partial")} - named:
            leftover.unlink()

    def part(self, name: str) -> State:
        return self._read(name, self._manifest().parts[name])

    def segments(self) -> Segments:
        return {name: partial(self._read, name, digest) for name, digest in self._manifest().segments.items()}

    def _path(self, name: str, digest: str) -> Path:
        return self._folder / f"{name}.{digest[:16]}.safetensors"

    def _write(self, name: str, state: State) -> str:
        data = encode_state(state)
        digest = sha256(data).hexdigest()
        write_atomically(self._path(name, digest), data)
        return digest

    def _read(self, name: str, digest: str) -> State:
        path = self._path(name, digest)
        if not path.is_file():
            raise RunFolderError(f"The checkpoint is incomplete: {path} is missing.")
        with path.open("rb") as file:
            if file_digest(file, sha256).hexdigest() != digest:
                raise RunFolderError(f"The checkpoint is damaged: {path} is not as it was saved.")
        return read_state(path)

    def _manifest(self) -> _Manifest:
        if not self.exists():
            raise RunFolderError(f"There is no checkpoint in {self._folder.parent}.")
        text = self._manifest_path.read_bytes()
        try:
            if (version := _Format.model_validate_json(text).format) != FORMAT_VERSION:
                raise RunFolderError(
                    f"The checkpoint in {self._folder} has format {version}, and this release of demar "
                    f"reads format {FORMAT_VERSION}. Use the release named in versions.json, or a later one."
                )
            return _Manifest.model_validate_json(text)
        except ValidationError:
            raise RunFolderError(
                f"The checkpoint is damaged: {self._manifest_path} cannot be read."
            ) from None
