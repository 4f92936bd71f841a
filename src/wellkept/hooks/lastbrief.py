"""The last brief that a server gave, for a conversation that starts while the server is down."""

import json
import os
import time

from wellkept.hooks.conversation import prune
from wellkept.hooks.options import Options
from wellkept.system.home import BRIEFS_FOLDER, home

_OLD = (
    "Wellkept's server cannot be reached. The memory below is OLD: it is a copy from {when}, so notes may have been "
    "changed or withdrawn since. The memory tools will not work until the server is back.\n"
)
MARK_SIZE = len(_OLD) + 20


class LastBrief:
    def __init__(self, options: Options, cwd: str) -> None:
        from hashlib import sha256

        # The saved login needs no part in this: signing in or out drops every copy.
        access = [os.environ.get(f"WELLKEPT_{it}") for it in ("SERVER", "TOKEN", "DATABASE_URL")]
        asked = [*access, options.agent, options.read_only, *options.scope(cwd)]
        self._file = os.path.join(_folder(), sha256(json.dumps(asked).encode()).hexdigest()[:32])

    def keep(self, text: str) -> None:
        from pathlib import Path

        from wellkept.system.files import write_whole

        write_whole(Path(self._file), text.encode(), mode=0o600)
        os.utime(self._file)
        prune(_folder())

    def marked_as_old(self) -> str:
        try:
            with open(self._file, encoding="utf-8", newline="") as copy:
                when = time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(os.path.getmtime(self._file)))
                return _OLD.format(when=when) + copy.read()
        except (OSError, UnicodeError):
            return ""


def drop_older_than(erasure: int) -> None:
    """Copies are dropped at the first word of an erasure that may have been in one."""
    from wellkept.system import settings

    if not os.path.exists(mark := os.path.join(_folder(), f"since-{erasure}")):
        settings.forget_briefs()
        os.makedirs(mark, mode=0o700, exist_ok=True)


def _folder() -> str:
    return os.path.join(home(), BRIEFS_FOLDER)
