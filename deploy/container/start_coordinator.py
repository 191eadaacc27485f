"""Run a command, with DEMAR_ARGS added, as the owner of ./runs: start_coordinator.py COMMAND..."""

import os
import shlex
import sys
from pathlib import Path


def chosen_words() -> list[str]:
    """Quotes group words. Nothing is expanded or run, and unlike in Compose's splitting `;` is text."""
    try:
        return shlex.split(os.environ.get("DEMAR_ARGS", ""))
    except ValueError as error:
        sys.exit(f"Error: DEMAR_ARGS cannot be split into words: {error}.")


def become_owner(runs: Path) -> None:
    """Give up root for the host's user, who can then read and delete what the run writes.

    Under rootless Docker and Docker Desktop, that user's files appear as root's, and root is right.
    """
    owner = runs.stat()
    if owner.st_uid == 0:  # Docker creates a missing folder as root
        owner = runs.parent.stat()
        if owner.st_uid == 0:
            return
        os.chown(runs, owner.st_uid, owner.st_gid)
    os.setgroups([])
    os.setgid(owner.st_gid)
    os.setuid(owner.st_uid)


if __name__ == "__main__":
    command = [*sys.argv[1:], *chosen_words()]
    if os.getuid() == 0:
        try:
            become_owner(Path("runs"))
        except OSError as error:
            sys.exit(f"Error: Cannot act as the owner of the runs folder: {error.strerror}.")
    os.execvp(command[0], command)
