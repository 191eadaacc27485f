"""One blocking connection to Redis, whose failures say what is wrong and never hold the password."""

from typing import Any
from urllib.parse import urlsplit

from redis import exceptions
from redis.connection import Connection, parse_url

from demar_core.errors import ClusterError

TIMEOUT = 5.0
_OPTIONS = {
    "socket_timeout": TIMEOUT,
    "socket_connect_timeout": TIMEOUT,
    "socket_read_size": 1 << 18,
    "protocol": 2,  # replies are read raw, and RESP3 gives them other shapes
}

Command = tuple[str | bytes | int, ...]


class RedisTrouble(ClusterError):
    """Redis did not serve a command."""


class RedisUnreachable(RedisTrouble):
    """It gave no answer, so the command may or may not have taken effect."""


class RedisFull(RedisTrouble):
    """It takes no more data, but still reads and deletes."""


class RedisConnection:
    def __init__(self, url: str, password: str) -> None:
        """Connects on first use. A password in the URL comes before `password`."""
        try:
            options: dict[str, Any] = {"password": password or None, **_parse(url), **_OPTIONS}
            self._connection = options.pop("connection_class", Connection)(**options)
        except (ValueError, TypeError, exceptions.RedisError):
            # Neither the URL nor the parser's complaint is repeated, as either may hold the password.
            raise ClusterError(
                "The Redis URL is not valid. Give redis://HOST:PORT[/DB], the same with "
                "rediss:// for TLS, or unix:///PATH. Percent-encode special characters in a password."
            ) from None
        self.name = f"Redis at {options.get('path') or f'{self._connection.host}:{self._connection.port}'}"

    def call(self, *commands: Command) -> Any:
        """Send the commands together, once, and return the last one's reply."""
        connection = self._connection
        try:
            connection.send_packed_command(connection.pack_commands(commands), check_health=False)
            reply = [connection.read_response() for _ in commands][-1]
            for part in reply if isinstance(reply, list) else ():
                if isinstance(part, exceptions.RedisError):  # from inside a transaction
                    raise part
        except exceptions.RedisError as error:
            self.close()  # replies may be left unread
            raise self._explain(error) from None
        return reply

    def close(self) -> None:
        self._connection.disconnect()

    def _explain(self, error: exceptions.RedisError) -> RedisTrouble:
        if isinstance(error, exceptions.OutOfMemoryError):
            return RedisFull(f"{self.name} is out of memory. Raise its maxmemory, or lower replay.max_bytes.")
        if isinstance(error, exceptions.AuthenticationError):
            return RedisTrouble(f"The password for {self.name} is wrong, missing or not expected.")
        # Redis quotes the arguments of a command that it does not know, and that may be AUTH.
        cause = str(error).partition(", with args")[0].rstrip(".")
        if isinstance(error, exceptions.ConnectionError | exceptions.TimeoutError):
            return RedisUnreachable(f"Cannot reach {self.name}: {cause}.")
        return RedisTrouble(f"{self.name} refused a command: {cause}.")


def _parse(url: str) -> dict[str, Any]:
    parts, options = urlsplit(url), parse_url(url)
    # A raw /, ? or # in a password would make the start of it pass for the host or port.
    is_split_wrongly = parts.netloc and "@" in parts.path + parts.query + parts.fragment
    if is_split_wrongly or not ("host" in options or "path" in options):
        raise ValueError
    return options
