"""Create a cluster's token and Redis password, unless they exist: make_secrets.py FOLDER.

Redis, Prometheus and the services run as different users, so the files are readable by all.
What protects them is FOLDER: a Docker volume, or a private temporary directory.
"""

import os
import secrets
import sys
from pathlib import Path


def make_secrets(folder: Path) -> None:
    _keep_or_write(folder / "cluster/token", secrets.token_hex(32))
    password = _keep_or_write(folder / "redis/password", secrets.token_hex(32))
    _keep_or_write(folder / "redis/redis.conf", f"requirepass {password}\n")


def _keep_or_write(path: Path, text: str) -> str:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        with partial.open("w") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.chmod(0o644)
        partial.replace(path)
    return path.read_text()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    make_secrets(Path(sys.argv[1]))
