"""A TCP relay on loopback, in front of the test's own database or server, that can be cut at a chosen message."""

import select
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress


class Relay:
    def __init__(self, port):
        self.port = port
        self.down = False
        """While it is down, every connection is closed as soon as it speaks."""
        self._cut = None
        self._silent = False

    @contextmanager
    def silent(self):
        """Within the block, connections are accepted, and what they send is lost."""
        self._silent = True
        try:
            yield
        finally:
            self._silent = False

    def cut(self, at, *, delivered=False, then=lambda: None):
        """Close the connection that first sends a chunk for which `at` is true: before it arrives, or at its answer."""
        self._cut = (at, delivered, then)

    def carry(self, client, server):
        with suppress(OSError), client, server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 16)) or self.down:
                    return
                if self._silent:
                    continue
                if source is client and self._cut and self._cut[0](data):
                    (_, delivered, then), self._cut = self._cut, None
                    if delivered:
                        server.sendall(data)
                        select.select([client, server], [], [])  # Part of a pipeline gets no answer of its own.
                    then()
                    return
                (server if source is client else client).sendall(data)


@contextmanager
def relay_to(host, port):
    def accept():
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection((host, port))
                for end in ends:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threads.append(thread := threading.Thread(target=relay.carry, args=ends, daemon=True))
                thread.start()

    with ExitStack() as stack:
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        relay, threads = Relay(listener.getsockname()[1]), [threading.Thread(target=accept, daemon=True)]
        threads[0].start()
        try:
            yield relay
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            for thread in threads:
                thread.join(5)
