"""Messages from a pass to its user. A pass ends after the hook that started it, so a later hook shows them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wellkept.local.capture import jobs
from wellkept.system.files import write_atomically

_KEPT = 5


def leave(text: str) -> None:
    """Save a notice for the next hook. Only the newest few are kept."""
    write_atomically(jobs.folder() / f"{time.time_ns()}.notice", text.encode(), mode=0o600)
    for old in sorted(jobs.folder().glob("*.notice"))[:-_KEPT]:
        old.unlink(missing_ok=True)


@contextmanager
def taken() -> Iterator[str]:
    """Yield the waiting notices as one text, and delete them unless the block fails."""
    waiting = {}
    for file in sorted(jobs.folder().glob("*.notice")):
        with suppress(OSError):  # Another hook was quicker.
            waiting[file] = file.read_text("utf-8", "replace")
    yield "\n".join(dict.fromkeys(waiting.values()))
    for file in waiting:
        file.unlink(missing_ok=True)
