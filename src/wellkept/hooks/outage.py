"""A mark beside a conversation's file while memory is unavailable, so that the agent hears it once."""

import os
import time

from wellkept.hooks.conversation import Conversation, make_folder

PAUSE = 30
"""Seconds for which tool hooks leave alone a store that has kept them waiting again."""


class Outage:
    def __init__(self, conversation: str) -> None:
        self._mark = f"{Conversation(conversation).file}.down"

    def record(self, *, timed_out: bool) -> bool:
        """Whether this is news, as it always is where no mark can be kept."""
        try:
            make_folder()
            with open(self._mark, "x"):
                return True
        except OSError:
            if not os.path.exists(self._mark):
                return True
        if timed_out:
            with open(self._mark, "w") as mark:
                mark.write("timed out again")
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
