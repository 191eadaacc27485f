"""Errors that users can act on. The command line prints them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class DemarError(Exception):
    """A failure whose message names the cause."""


class SettingsError(DemarError):
    """Settings that are unknown, malformed or impossible together."""


class TaskError(DemarError):
    """An environment that cannot be opened or breaks its contract."""


class RunFolderError(DemarError):
    """A run folder that cannot be used."""


class DivergedError(DemarError):
    """Training produced a number that is not finite."""


class ClusterError(DemarError):
    """A service that cannot start, or that another one refuses."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """A message for a misspelt name: the nearest known one, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name, choices, n=1):
        return f"Unknown {kind} '{name}'. Did you mean '{nearest[0]}'?"
    return f"Unknown {kind} '{name}'. Choices: {', '.join(choices) or 'none'}."
