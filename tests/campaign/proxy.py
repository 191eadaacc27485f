"""A loopback TCP proxy to a socket file, which loses replies on request."""

import selectors
import socket
import struct
import threading
from collections import deque
from contextlib import suppress


class Proxy:
    def __init__(self, path):
        self.cuts = deque()
        """For each cut to come, the chunks of replies that pass before one is lost with its connection."""
        self._path, self._listener = str(path), socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)  # wakes `accept`
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client):
        with (
            client,
            socket.socket(socket.AF_UNIX) as server,
            selectors.DefaultSelector() as selector,
            suppress(OSError),
        ):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.connect(self._path)
            selector.register(client, selectors.EVENT_READ, server)
            selector.register(server, selectors.EVENT_READ, client)
            while True:
                for key, _ in selector.select():
                    if not (data := key.fileobj.recv(1 << 16)):
                        return
                    if key.fileobj is server and self._is_cut():
                        client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                        return
                    key.data.sendall(data)

    def _is_cut(self):
        with self._lock:
            if not self.cuts:
                return False
            self.cuts[0] -= 1
            if is_cut := self.cuts[0] < 0:
                self.cuts.popleft()
            return is_cut
