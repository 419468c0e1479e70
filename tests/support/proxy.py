"""A proxy on loopback in front of a test's own Postgres, whose connections can go silent."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit


class SilencingProxy:
    """Forwards to the server at `url`. Its own `url` is the same, with the proxy's port."""

    def __init__(self, url):
        parts = urlsplit(url)
        self._server = (parts.hostname, parts.port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        port = self._listener.getsockname()[1]
        self.url = url.replace(f"{parts.hostname}:{parts.port}", f"127.0.0.1:{port}")
        self._sockets = []
        self._silent = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def go_silent(self):
        """Pass nothing more on the open connections, not even their end. New ones still work."""
        self._silent.update(self._sockets)

    def close(self):
        for each in [self._listener, *self._sockets]:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                pair = self._listener.accept()[0], socket.create_connection(self._server)
                self._sockets += pair
                for source, sink in (pair, pair[::-1]):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._forward, args=(source, sink), daemon=True).start()

    def _forward(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(65_536)) and source not in self._silent:
                sink.sendall(data)
            if source not in self._silent:
                sink.shutdown(socket.SHUT_WR)
