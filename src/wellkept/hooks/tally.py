"""A count of how hooks ended, for `doctor`: a file for each day, to which each hook appends one letter."""

import os
import time

from wellkept.system.home import home, make_private_folder

WARM, COLD, LATE, FAILED = "w", "c", "l", "f"
DAYS = 7


def add(outcome: str) -> None:
    try:
        if not os.path.exists(file := _file(0)):
            make_private_folder(folder())
        descriptor = os.open(file, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        os.write(descriptor, outcome.encode())
        os.close(descriptor)
    except OSError:  # A hook that cannot write here cannot keep its conversation either, and has said so.
        return


def recent() -> str:
    """Return the letters of the last `DAYS` days."""
    letters = ""
    for file in filter(os.path.isfile, map(_file, range(DAYS))):
        with open(file, encoding="ascii", errors="replace") as day:
            letters += day.read()
    return letters


def folder() -> str:
    return os.path.join(home(), "hook-counts")


def _file(days_ago: int) -> str:
    return os.path.join(folder(), time.strftime("%Y-%m-%d", time.gmtime(time.time() - days_ago * 24 * 3600)))
