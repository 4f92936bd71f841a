"""A mark beside a conversation's file while memory is unavailable, so that the agent hears it once."""

import os
import time

PAUSE = 30
"""Seconds for which tool hooks leave alone a store that has kept them waiting again."""


class Outage:
    def __init__(self, conversation_file: str) -> None:
        self._mark = f"{conversation_file}.down"

    def record(self, *, timed_out: bool) -> bool:
        """Whether this is news."""
        try:
            os.makedirs(os.path.dirname(self._mark), mode=0o700, exist_ok=True)
            if not (timed_out and os.path.exists(self._mark)):
                open(self._mark, "x").close()
                return True
            with open(self._mark, "w") as mark:
                mark.write("timed out again")
        except FileExistsError:
            return not os.path.exists(self._mark)
        except OSError:
            return True
        return False

    def pauses(self) -> bool:
        try:
            mark = os.stat(self._mark)
        except OSError:
            return False
        return mark.st_size > 0 and time.time() - mark.st_mtime < PAUSE

    def end(self) -> None:
        try:
            os.unlink(self._mark)
        except FileNotFoundError:
            return
