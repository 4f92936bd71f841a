"""The last brief that a server gave, for a conversation that starts while the server is down.

A hook that has run out of time still calls `read_stale`, so whatever is slow to import is imported on use.
"""

import json
import os
import time
from hashlib import sha256

from wellkept.hooks.conversation import prune
from wellkept.hooks.options import Options
from wellkept.system.home import BRIEFS_FOLDER, home

_WARNING = (
    "Wellkept's server cannot be reached. The memory below is OLD: it is a copy from {when}, so notes may have been "
    "changed or withdrawn since. The memory tools will not work until the server is back.\n"
)


class BriefCache:
    """Keeps the copies. It does nothing unless the store is a server."""

    def __init__(self) -> None:
        from wellkept.system import settings

        self._enabled = settings.server() is not None
        self._forget = settings.clear_brief_cache
        self.reserved = len(_WARNING) + 20 if self._enabled else 0
        """The bytes of a client's cap that a brief must leave for the warning before a stale copy."""

    def save(self, options: Options, cwd: str, brief: str) -> None:
        from pathlib import Path

        from wellkept.system.files import write_atomically

        if self._enabled:
            file = Path(_file(options, cwd))
            write_atomically(file, brief.encode(), mode=0o600)
            os.utime(file)
            prune(_folder())

    def clear(self) -> None:
        if self._enabled:
            self._forget()

    def clear_after(self, erasure: int) -> None:
        """Drop every copy once for each `erasure`, the last erasing event's number. Any may hold what was erased."""
        if self._enabled and not os.path.exists(marker := os.path.join(_folder(), f"since-{erasure}")):
            self._forget()
            os.makedirs(marker, mode=0o700, exist_ok=True)


def read_stale(options: Options, cwd: str) -> str:
    """Return the saved brief behind a warning that it is old, or "" if there is none."""
    try:
        with open(_file(options, cwd), encoding="utf-8", newline="") as copy:
            when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(os.path.getmtime(copy.name)))
            return _WARNING.format(when=when) + copy.read()
    except (OSError, UnicodeError):
        return ""


def _file(options: Options, cwd: str) -> str:
    """Return where the brief is cached for these options, this folder and the store that the environment names."""
    # The saved login needs no part in the key: signing in or out drops every copy.
    access = [os.environ.get(f"WELLKEPT_{it}") or None for it in ("SERVER", "TOKEN", "DATABASE_URL")]
    key = [*access, options.agent, options.read_only, *options.scope(cwd)]
    return os.path.join(_folder(), sha256(json.dumps(key).encode()).hexdigest()[:32])


def _folder() -> str:
    return os.path.join(home(), BRIEFS_FOLDER)
