"""How commands end when they do not finish."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from demar.stopping import Stopped
from demar_core.errors import DemarError

ERROR_PREFIX = "Error: "
UNFINISHED, DIVERGED = 1, 3
"""Exit statuses. 2 is for a mistyped command."""


@contextmanager
def without_tracebacks(when_stopped: str = "") -> Iterator[None]:
    """An error exits with 1, and a signal with 128 plus its number."""
    try:
        yield
    except DemarError as error:
        sys.exit(f"{ERROR_PREFIX}{error}")
    except Stopped as stop:
        if when_stopped:
            print(when_stopped, file=sys.stderr)
        sys.exit(128 + stop.signal_number)
