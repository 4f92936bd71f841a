"""A server's end of the sockets that `channel` describes."""

import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from wellkept.hooks import channel
from wellkept.hooks.channel import Channel
from wellkept.system.home import make_private_folder

PATIENCE = 5.0
"""Seconds that a server waits for a caller's next message."""
_GRACE = 2.0


class Listener:
    """A socket at the back of the line, which gives each caller to `handle` in a thread of its own."""

    def __init__(self, handle: Callable[[Channel], None]) -> None:
        self._handle = handle
        self._identity = channel.identity()
        self._suffix = f".{os.urandom(4).hex()}"
        self._callers: list[threading.Thread] = []
        self._closed = False
        make_private_folder(channel.folder())
        os.chmod(channel.folder(), 0o700)
        for path in channel.sockets():
            channel.is_alive(path)  # For the removal of those that are not.
        self.is_first = not channel.sockets(self._identity)
        self._socket = socket.socket(socket.AF_UNIX)
        # It is hidden until it listens, or a caller would take it for dead.
        channel.by_a_short_path(self._socket.bind, hidden := os.path.join(channel.folder(), self._suffix))
        os.chmod(hidden, 0o600)
        self._socket.listen()
        channel.move_to_the_back(hidden, self._identity)
        threading.Thread(target=self._accept, name="wellkept-hooks", daemon=True).start()

    def close(self) -> None:
        """Remove the socket, and give the callers that are being answered a moment."""
        self._closed = True
        for path in channel.sockets():
            if path.endswith(self._suffix):
                with suppress(FileNotFoundError):
                    os.unlink(path)
        self._socket.close()
        until = time.monotonic() + _GRACE
        for caller in self._callers:
            caller.join(until - time.monotonic())

    def _accept(self) -> None:
        # Whatever ends this loop closes the socket, so that callers go to the next server.
        with suppress(OSError), self._socket:
            while not self._closed:
                with suppress(ConnectionAbortedError):
                    caller = threading.Thread(target=self._serve, args=[Channel(self._socket.accept()[0])], daemon=True)
                    caller.start()
                    self._callers = [*filter(threading.Thread.is_alive, self._callers), caller]

    def _serve(self, caller: Channel) -> None:
        with suppress(OSError), caller:  # A caller that has run out of time hangs up.
            caller.send("ready")
            # The identity holds any token, so a caller with a lesser one cannot borrow this process's.
            if caller.receive(PATIENCE) == self._identity:
                self._handle(caller)
