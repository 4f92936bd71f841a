"""The Unix sockets on which MCP servers answer hooks, in a folder that only their user can enter.

Every server listens, and callers take the first in the order of the sockets' names that answers. So one process does
all the work and holds the model, and the next takes over when it ends. Hooks use this, so it imports nothing slow.
"""

import _socket
import marshal
import os
import time
import zlib

from wellkept.system.home import LOGIN_FILE, home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SUPPORTED = hasattr(_socket, "AF_UNIX")
MAX_INPUT = 32 * 1024 * 1024
"""Bytes of one event, or of one row of a transcript. Either may hold an image."""
GREETING_TIMEOUT = 0.7
"""Seconds after which a silent server is taken to be suspended, as it is after Ctrl-Z in its client."""

_MAX_PATH = 100
_SHARED = ("WELLKEPT_SERVER", "WELLKEPT_TOKEN", "WELLKEPT_DATABASE_URL", "WELLKEPT_EMBEDDINGS", "GIT_DIR")
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy")
_USER = ("LOGNAME", "USER", "LNAME", "USERNAME")


class Channel:
    """One end of a connection. Its messages are built-in values, and any failure is an `OSError`."""

    def __init__(self, connection: _socket.socket) -> None:
        self._connection = connection

    def send(self, message: "Any") -> None:
        data = marshal.dumps(message)
        self._connection.sendall(len(data).to_bytes(4) + data)

    def receive(self, timeout: float | None = None) -> "Any":
        self._connection.settimeout(timeout)
        return marshal.loads(self._read(int.from_bytes(self._read(4))))

    def close(self) -> None:
        self._connection.close()

    def _read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            if not (piece := self._connection.recv(min(size - len(data), 1 << 16))):
                raise ConnectionError("the other end has gone")
            data += piece
        return data

    def __enter__(self) -> "Channel":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def identity() -> str:
    """Return what two processes must share for one to answer for the other: code, user, store and the way to it."""
    user = next(filter(None, map(os.environ.get, _USER)), "")
    # An upgrade changes this file's time, and a container has another root.
    place = [__file__, os.stat(__file__).st_mtime_ns, os.stat("/").st_dev, os.getuid(), user]
    # Proxies matter only on the way to a server. Otherwise a client that withholds them would lose its warm process.
    if os.environ.get("WELLKEPT_SERVER") or os.path.exists(os.path.join(home(), LOGIN_FILE)):
        place += [(name, os.environ[name]) for name in _PROXIES if os.environ.get(name)]
    return ascii([*place, *(os.environ.get(name, "") for name in _SHARED)])


def connect() -> Channel | None:
    """Return a channel to the first server that can answer for this process, or None if there is none."""
    if not SUPPORTED:
        return None
    own, give_up_at = identity(), time.monotonic() + 1.5 * GREETING_TIMEOUT
    for path in sockets(own):
        if time.monotonic() < give_up_at and (channel := _dial(path)):
            try:
                # Nothing is asked before this, so a server that wakes up later has nothing stale to act on.
                channel.receive(GREETING_TIMEOUT)
                channel.send(own)
                return channel
            except TimeoutError:
                move_to_the_back(path, own)
                channel.close()
            except OSError:
                channel.close()
    return None


def folder() -> str:
    return os.path.join(home(), "sockets")


def sockets(identity: str | None = None) -> list[str]:
    """Return the paths of the sockets for an identity, or of all, in the order in which they are tried."""
    try:
        names = sorted(name for name in os.listdir(folder()) if not name.startswith("."))
    except OSError:
        return []
    return [os.path.join(folder(), name) for name in names if not identity or name.startswith(_prefix(identity))]


def is_alive(path: str) -> bool:
    """Whether a process listens on a socket, even if it is suspended. If none does, the socket is removed."""
    if channel := _dial(path):
        channel.close()
    return channel is not None


def _dial(path: str) -> Channel | None:
    """Return a connection to a socket, or None. A socket that a killed server left behind is removed."""
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(GREETING_TIMEOUT)
    try:
        try:
            by_a_short_path(connection.connect, path)
        except ConnectionRefusedError:
            os.unlink(path)
            raise
    except OSError:
        connection.close()
        return None
    return Channel(connection)


def move_to_the_back(path: str, identity: str) -> None:
    """Rename a socket so that it is tried last. The end of its name, by which its server knows it, stays."""
    name = f"{_prefix(identity)}{time.time_ns() // 1000:014x}.{path.rpartition('.')[2]}"
    try:
        os.rename(path, os.path.join(folder(), name))
    except FileNotFoundError:  # Another caller was quicker.
        return


def by_a_short_path(use: "Callable[[str], object]", path: str) -> None:
    """Bind or connect to a socket. One whose path is too long for that is reached through a passing link in /tmp."""
    if len(os.fsencode(path)) <= _MAX_PATH:
        use(path)
        return
    os.symlink(os.path.dirname(path), link := f"/tmp/wellkept-{os.urandom(8).hex()}")
    try:
        use(os.path.join(link, os.path.basename(path)))
    finally:
        os.unlink(link)


def _prefix(identity: str) -> str:
    return f"{zlib.crc32(identity.encode()):08x}-"
