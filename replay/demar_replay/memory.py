"""The replay role in one process: an ordered log that the learner follows."""

from demar_core.episode import Episode


class MemoryReplay:
    """Episodes are numbered from the start of the run, and kept until the learner has taken them."""

    def __init__(self, max_lag: int, cursor: int = 0) -> None:
        self._max_lag, self._first = max_lag, cursor
        self._episodes: list[Episode] = []
        self._permits = 0

    @property
    def lag(self) -> int:
        """Episodes that are ahead of the learner: being played, or in the log."""
        return self._permits + len(self._episodes)

    def permit(self, wanted: int) -> int:
        """How many of the `wanted` episodes an actor may play now."""
        granted = min(wanted, self._max_lag - self.lag)
        self._permits += granted
        return granted

    def append(self, episodes: list[Episode]) -> None:
        """Store episodes that were played under permits."""
        self._permits -= len(episodes)
        self._episodes += episodes

    def read(self, cursor: int) -> list[Episode]:
        """The episodes from number `cursor` on."""
        return self._episodes[cursor - self._first :]

    def release(self, cursor: int) -> None:
        """Forget the episodes before number `cursor`."""
        self._episodes, self._first = self.read(cursor), cursor
