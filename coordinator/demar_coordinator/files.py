"""Writes that a kill or a power cut cannot leave half done."""

import os
from pathlib import Path


def write_atomically(path: Path, data: bytes) -> None:
    """`path` holds either its old content or all of `data`."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
