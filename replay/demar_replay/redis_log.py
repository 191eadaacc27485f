"""The log in Redis. Each change is atomic and safe to repeat, since its reply may be lost.

A run has four keys: `parcels` (a hash by serial and actor), `entries` (a set sorted by their ends),
`latest` (each actor's latest entry) and `totals` (the log's end and size).
"""

import re
from collections.abc import Iterable
from typing import Any

from demar_replay.log import Entry, Log, Usage
from demar_replay.redis_connection import Command, RedisConnection, RedisFull, RedisTrouble

IDLE_SECONDS = 7 * 24 * 3600
"""After this long without a service, a run's keys expire."""

_TRIM_ENTRIES = 256  # at a time, since a script holds up all of Redis

# An entry is "first episodes size serial actor", and its last two words name its parcel.
_SCRIPT = f"""
local parcels, entries, latest, totals = unpack(KEYS)
local function change() %s end
local result = change()
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, {IDLE_SECONDS}) end
local oldest = redis.call('ZRANGE', entries, 0, 0, 'WITHSCORES')
return {{result, redis.call('HMGET', totals, 'end', 'size'), oldest[2] or false}}
"""
# The parcel is written just before, in the same transaction: Lua would copy and hash all of it.
_APPEND = (
    _SCRIPT
    % """
local floor, episodes, size, serial, actor = unpack(ARGV)
local known = redis.call('HGET', latest, actor)
if known and tonumber(serial) <= tonumber(known:match('^%d+ %d+ %d+ (%d+)')) then
    return {known, 0}
end
local first = math.max(floor, redis.call('HGET', totals, 'end') or 0)
local entry = table.concat({string.format('%d', first), episodes, size, serial, actor}, ' ')
redis.call('ZADD', entries, first + episodes, entry)
redis.call('HSET', latest, actor, entry)
redis.call('HSET', totals, 'end', first + episodes)
redis.call('HINCRBY', totals, 'size', size)
return {entry, 1}
"""
)
# A full Redis lets a script write once it has deleted.
_TRIM = (
    _SCRIPT
    % """
for _, entry in ipairs(redis.call('ZRANGEBYSCORE', entries, 0, ARGV[1], 'LIMIT', 0, ARGV[2])) do
    local size, name = entry:match('^%d+ %d+ (%d+) (.*)')
    redis.call('HDEL', parcels, name)
    redis.call('ZREM', entries, entry)
    redis.call('HINCRBY', totals, 'size', 0 - size)
end
return 0
"""
)


class RedisLog(Log[bytes]):
    """After a failure, calls fail at once with the same reason until `refresh` succeeds."""

    def __init__(self, connection: RedisConnection, run: str, cursor: int = 0) -> None:
        super().__init__(cursor)
        self._redis = connection
        self._keys = [f"demar:{run}:{name}" for name in ("parcels", "entries", "latest", "totals")]
        self._size = 0
        self._frees_from: int | None = None
        self.trouble = ""
        """Why Redis cannot be used, if it cannot."""

    @property
    def usage(self) -> Usage:
        return Usage(self._end, self._size, self._frees_from)

    def refresh(self) -> None:
        """Check that Redis is fit for use, learn what it holds, and put off the keys' expiry."""
        try:
            policy = re.search(r"maxmemory_policy:(\S+)", self._redis.call(("INFO", "memory")).decode())
            if policy and policy[1] != "noeviction":
                raise RedisTrouble(
                    f"{self._redis.name} has maxmemory-policy {policy[1]}, so it could evict episodes. "
                    "Set it to noeviction."
                )
        except RedisTrouble as error:
            self.trouble = str(error)
            raise
        self.trouble = ""
        self._trim(self._released)

    def _store(self, entry: Entry, parcel: bytes) -> tuple[Entry, bool]:
        write = ("HSET", self._keys[0], _name(entry), parcel)
        was_absent, reply = self._call(("MULTI",), write, self._script(_APPEND, *entry), ("EXEC",))
        stored, is_new = self._result(reply)
        if was_absent and not is_new:  # resent after its release
            self._call(("HDEL", self._keys[0], _name(entry)))
        return _entry(stored), bool(is_new)

    def _entries(self, cursor: int, most: int) -> Iterable[Entry]:
        return map(_entry, self._call(("ZRANGEBYSCORE", self._keys[1], cursor + 1, "+inf", "LIMIT", 0, most)))

    def _fetch(self, entries: list[Entry]) -> list[tuple[Entry, bytes]]:
        parcels = self._call(("HMGET", self._keys[0], *map(_name, entries)))
        return [(entry, parcel) for entry, parcel in zip(entries, parcels, strict=True) if parcel is not None]

    def _trim(self, cursor: int) -> None:
        while True:
            self._result(self._call(self._script(_TRIM, cursor, _TRIM_ENTRIES)))
            if self._frees_from is None or self._frees_from > cursor:
                return

    def _clear(self) -> None:
        self._call(("UNLINK", *self._keys))

    def _script(self, script: str, *arguments: str | int) -> Command:
        return ("EVAL", script, len(self._keys), *self._keys, *arguments)

    def _result(self, reply: Any) -> Any:
        result, (end, size), frees_from = reply
        self._end, self._size = max(self._end, int(end or 0)), int(size or 0)
        self._frees_from = frees_from and int(frees_from)
        return result

    def _call(self, *commands: Command) -> Any:
        if self.trouble:  # or each call in a queue would wait for its own timeout
            raise RedisTrouble(self.trouble)
        try:
            return self._redis.call(*commands)
        except RedisTrouble as error:
            if not isinstance(error, RedisFull):
                self.trouble = str(error)
            raise


def _name(entry: Entry) -> str:
    return f"{entry.serial} {entry.actor}"


def _entry(text: bytes) -> Entry:
    first, episodes, size, serial, actor = text.split(b" ", 4)
    return Entry(int(first), int(episodes), int(size), int(serial), actor.decode())
