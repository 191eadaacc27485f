"""Any long wait logs its reason."""

import logging
from time import monotonic

_log = logging.getLogger("demar")
_FIRST, _LONGEST = 5.0, 60.0


class Wait:
    """One spell of waiting. It logs after five seconds, and then less and less often."""

    def __init__(self) -> None:
        self._start, self._due = monotonic(), _FIRST

    def because(self, reason: str) -> None:
        """Call on each turn of the waiting loop."""
        if (waited := monotonic() - self._start) >= self._due:
            _log.warning("Waiting for %.0f s. %s", waited, reason)
            self._due = waited + min(2 * waited, _LONGEST)
