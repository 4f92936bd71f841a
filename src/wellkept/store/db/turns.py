"""Having one process's transactions take turns at the processor.

Python runs one thread at a time, and changes threads at each row and each array. With many at work, that costs a third
of the time, and the one that has a write lock gets only its share of the rest.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

SLICE = 0.05
"""Seconds after which a turn stops counting, so that a long transaction keeps no other waiting."""


class Turns:
    """Lets `at_once` threads run, and queues the rest."""

    def __init__(self) -> None:
        self.at_once = 1
        self._running: dict[threading.Lock, float] = {}
        self._waiting: deque[threading.Lock] = deque()
        self._guard = threading.Lock()

    @contextmanager
    def turn(self, *, first: bool) -> Iterator[None]:
        """Run a block in its turn, which is the next if it goes `first`."""
        (bell := threading.Lock()).acquire()
        try:
            with self._guard:
                self._waiting.insert(0 if first else len(self._waiting), bell)
                self._admit()
            while not bell.acquire(timeout=SLICE):
                with self._guard:
                    self._admit()
            yield
        finally:
            with self._guard:
                if self._running.pop(bell, None) is None and bell in self._waiting:
                    self._waiting.remove(bell)
                self._admit()

    def _admit(self) -> None:
        now = time.monotonic()
        while self._waiting and sum(now - it < SLICE for it in self._running.values()) < self.at_once:
            self._running[bell := self._waiting.popleft()] = now
            bell.release()
