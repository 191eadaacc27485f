"""Who may play. Permits keep the actors within `max_lag` episodes of the learner."""

from collections.abc import Callable, Iterator
from time import monotonic

PERMIT_SECONDS = 10.0
PLACE_SECONDS = 2.0
"""How long a refused actor keeps its place in line without asking again."""


class Limiter:
    """Its owner keeps the four public numbers current, and calls `expire` now and then."""

    def __init__(self, max_lag: int, max_bytes: int, clock: Callable[[], float] = monotonic) -> None:
        self.max_lag, self.max_bytes, self._clock = max_lag, max_bytes, clock
        self.untaken = 0
        """Stored episodes that the learner has not taken."""
        self.stored_bytes = 0
        self._permits: dict[str, int] = {}
        self._line: dict[str, int] = {}  # in order of arrival
        self._expiry: dict[str, float] = {}

    @property
    def lag(self) -> int:
        return self.untaken + sum(self._permits.values())

    @property
    def room(self) -> int:
        return self.max_lag - self.lag if self.stored_bytes < self.max_bytes else 0

    @property
    def reason(self) -> str:
        """Why actors have to wait."""
        if self.stored_bytes >= self.max_bytes:
            return (
                f"Replay holds {self.stored_bytes:,} bytes, and replay.max_bytes is {self.max_bytes:,}. "
                "The learner's next checkpoint will make room."
            )
        return (
            f"{self.untaken} episodes await the learner and {self.lag - self.untaken} are being played, "
            f"and replay.max_lag is {self.max_lag}."
        )

    def ask(self, actor: str, wanted: int) -> int:
        """A permit for a whole round in place of the actor's last one, or else 0 and a place in line."""
        size = min(wanted, self.max_lag)
        had_its_turn = self._permits.pop(actor, 0) >= size
        self._line[actor], self._expiry[actor] = size, self._clock() + PLACE_SECONDS
        if not (size <= self.room if had_its_turn else actor in self.due()):
            return 0
        self._permits[actor] = self._line.pop(actor)
        self.renew(actor)
        return size

    def offer(self, actor: str, wanted: int) -> int:
        """Like `ask`, for an actor that may not play at once: only room that nobody waits for."""
        return self.ask(actor, wanted) if not self._line and 0 < wanted <= self.room else 0

    def due(self) -> Iterator[str]:
        """The waiting actors for whom there is room, after all who are ahead of them."""
        room = self.room
        for actor, size in self._line.items():
            if (room := room - min(size, self.max_lag)) < 0:
                return
            yield actor

    def renew(self, actor: str) -> None:
        if actor in self._permits:
            self._expiry[actor] = self._clock() + PERMIT_SECONDS

    def spend(self, actor: str, episodes: int) -> None:
        """Part of the actor's round is stored, so it counts as untaken from now on."""
        if actor in self._permits:
            self._permits[actor] = max(0, self._permits[actor] - episodes)

    def end(self, actor: str) -> None:
        for table in (self._permits, self._line, self._expiry):
            table.pop(actor, None)

    def expire(self) -> None:
        now = self._clock()
        for actor in [actor for actor, expiry in self._expiry.items() if expiry <= now]:
            self.end(actor)
