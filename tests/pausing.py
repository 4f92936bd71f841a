"""Stopping a real write in the middle of its transaction, with its locks held."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import patch

from tests.servers import eventually
from wellkept.recall.search import index

HERE = "Pause here."
"""The text of the note at which a write stops, once its event has a number."""


@contextmanager
def paused(write):
    """Runs `write` in a thread, as far as a note that says `HERE`, until the block ends. Gives its future."""
    reached, released, update = threading.Event(), threading.Event(), index.update

    def pausing(db, note, content):
        if content.text == HERE:
            reached.set()
            released.wait()
        update(db, note, content)

    with patch.object(index, "update", pausing), ThreadPoolExecutor(1) as pool:
        future = pool.submit(write)
        try:
            eventually(lambda: reached.is_set() or (future.done() and future.result()))
            yield future
        finally:
            released.set()
