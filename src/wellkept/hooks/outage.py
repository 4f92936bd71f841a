"""A marker beside a conversation's file while memory is unavailable, so that the agent is told once."""

import os
import time

from wellkept.hooks.conversation import Conversation
from wellkept.system.home import make_private_folder

PAUSE = 30
"""Seconds for which tool hooks leave alone a store that has kept them waiting again."""


class Outage:
    def __init__(self, conversation: str) -> None:
        self._marker = f"{Conversation(conversation).file}.down"

    def record(self, *, timed_out: bool) -> bool:
        """Record a failure, and return True if it is the first or cannot be recorded. A later timeout sets a pause."""
        is_first = not os.path.exists(self._marker)
        try:
            make_private_folder(os.path.dirname(self._marker))
            with open(self._marker, "x" if is_first else "a") as marker:
                marker.write("timed out again\n" if timed_out and not is_first else "")
        except FileExistsError:  # A parallel hook was quicker, or a file has the folder's name.
            return not os.path.exists(self._marker)
        except OSError:
            pass
        return is_first

    def is_paused(self) -> bool:
        """Whether the store has timed out again within the last `PAUSE` seconds."""
        try:
            marker = os.stat(self._marker)
        except OSError:
            return False
        return marker.st_size > 0 and time.time() - marker.st_mtime < PAUSE

    def end(self) -> None:
        try:
            os.unlink(self._marker)
        except FileNotFoundError:
            return
