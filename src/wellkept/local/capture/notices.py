"""What a pass has to tell its person. It ends after the hook that started it, so a later hook says it."""

import time
from contextlib import suppress

from wellkept.local.capture import jobs
from wellkept.system.files import write_whole

_KEPT = 5


def leave(text: str) -> None:
    write_whole(jobs.folder() / f"{time.time_ns()}.notice", text.encode(), mode=0o600)
    for old in sorted(jobs.folder().glob("*.notice"))[:-_KEPT]:
        old.unlink(missing_ok=True)


def take() -> str:
    lines = []
    for file in sorted(jobs.folder().glob("*.notice")):
        with suppress(OSError):  # Another hook was quicker.
            text = file.read_text("utf-8", "replace")
            file.unlink()
            lines.append(text)
    return "\n".join(dict.fromkeys(lines))
