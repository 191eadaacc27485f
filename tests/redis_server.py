"""A real redis-server for a test, on a loopback port or a unix socket."""

import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import redis


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class RedisServer:
    """Runs inside a `with` block. Keywords are Redis's own options, such as `maxmemory_policy`.

    By default it keeps nothing on disk. With `appendonly="yes"`, a restart finds its data in `folder`.
    """

    def __init__(self, folder, *, unix=False, password="", **options):
        self.folder, self.password, self.process = Path(folder), password, None
        self.port, path = 0 if unix else free_port(), self.folder / "redis.sock"
        self.url = f"unix://{quote(str(path))}" if unix else f"redis://127.0.0.1:{self.port}"
        """Without the password."""
        self.client = redis.Redis.from_url(self.url, password=password or None, socket_timeout=10)
        self._options = {"bind": "127.0.0.1", "port": self.port, "save": "", "requirepass": password}
        self._options |= ({"unixsocket": path} if unix else {}) | options

    def start(self):
        """Returns once it answers, on the same address as before."""
        self.folder.mkdir(parents=True, exist_ok=True)
        words = ["redis-server", "--logfile", "redis.log"]
        for name, value in self._options.items():
            words += [f"--{name.replace('_', '-')}", str(value)]
        self.process = subprocess.Popen(words, cwd=self.folder)
        deadline = time.monotonic() + 30
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                self.client.ping()
            except redis.ConnectionError:
                time.sleep(0.01)
            else:
                return self
        self.kill()
        raise RuntimeError(f"redis-server did not start. See {self.folder / 'redis.log'}.")

    def kill(self):
        """As `kill -9` does."""
        self.client.connection_pool.disconnect()
        if self.process is not None:
            self.process.kill()
            self.process.wait()

    def restart(self):
        self.kill()
        self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
