"""Errors that users can act on. The command line prints them without a traceback."""

import re
from collections.abc import Iterable
from difflib import get_close_matches


class DemarError(Exception):
    """A failure whose message names the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(_without_passwords(message))

    @property
    def kind(self) -> str:
        """The name of its public class, as run folders and other processes know it."""
        public = (error.__name__ for error in DemarError.__subclasses__() if isinstance(self, error))
        return next(public, DemarError.__name__)


class SettingsError(DemarError):
    """Settings that are unknown, malformed or impossible together."""


class TaskError(DemarError):
    """An environment that cannot be opened or breaks its contract."""


class SimulatorCrash(TaskError):
    """An environment that raised an exception, died or hung. Another instance may not."""


class PartError(DemarError):
    """A user's part that cannot be loaded or breaks its contract."""


class RunFolderError(DemarError):
    """A run folder that cannot be used."""


class DivergedError(DemarError):
    """Training produced a number that is not finite."""

    def explained(self, step: int, saved_step: int) -> "DivergedError":
        return DivergedError(
            f"Training diverged at step {step:,}. {self} The last good checkpoint, from step {saved_step:,}, "
            "is intact. Try a lower learner.learning_rate, a higher learner.regularizer, "
            "env.normalize_rewards=true or env.normalize_observations=true."
        )


class ClusterError(DemarError):
    """A service that cannot start, or that another one refuses."""


def _without_passwords(message: str) -> str:
    """Hides the password of any URL that a message quotes."""
    return re.sub(
        r"(://[^/\s:@]*:)\S*@|(\bpassword=)[^&\s']+",
        lambda m: f"{m[1]}***@" if m[1] else f"{m[2]}***",
        message,
    )


def error_named(kind: str, message: str) -> DemarError:
    """An error that another process reported by the name of its class."""
    return {error.__name__: error for error in DemarError.__subclasses__()}.get(kind, DemarError)(message)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """A message for a misspelt name: the nearest known one, or else all of them."""
    choices = sorted(known)
    if nearest := get_close_matches(name, choices, n=1):
        return f"Unknown {kind} '{name}'. Did you mean '{nearest[0]}'?"
    return f"Unknown {kind} '{name}'. Choices: {', '.join(choices) or 'none'}."
