"""The report's folder. A record of digests says which of its files are ours to replace."""

from hashlib import sha256
from pathlib import Path

from demar_coordinator.files import write_atomically
from demar_coordinator.run_folder import file_errors
from demar_core.errors import RunFolderError

_RECORD = ".demar-report"


def write_folder(out: Path, files: dict[str, bytes]) -> None:
    """Replace an earlier report in `out` with `files`, whose paths are at most one folder deep."""
    record = out / _RECORD
    with file_errors(out):
        known = set(record.read_text("utf-8", "replace").splitlines()) if record.exists() else set()
        ours = _unchanged(out, known)
        if taken := [name for name in files if (out / name).exists() and name not in ours]:
            raise RunFolderError(
                f"A report in {out} would overwrite {', '.join(taken)}, which it did not write or which "
                "changed since. Choose another --out."
            )
        for name in files:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        lines = {_line(name, data) for name, data in files.items()}
        _write_record(record, known | lines)  # first, so that a kill leaves no file unaccounted for
        for name, data in files.items():
            write_atomically(out / name, data)
        for name in ours - files.keys():
            (out / name).unlink()
        _write_record(record, lines)


def _unchanged(out: Path, known: set[str]) -> set[str]:
    present = {
        path.relative_to(out).as_posix() for path in (*out.glob("*"), *out.glob("*/*")) if path.is_file()
    }
    named = {line.partition("  ")[2] for line in known}
    return {name for name in present & named if _line(name, (out / name).read_bytes()) in known}


def _line(name: str, data: bytes) -> str:
    return f"{sha256(data).hexdigest()}  {name}"


def _write_record(path: Path, lines: set[str]) -> None:
    write_atomically(path, "".join(f"{line}\n" for line in sorted(lines)).encode())
