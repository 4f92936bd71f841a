"""Having one process's transactions take turns at the processor.

Python runs one thread at a time, and changes threads at each row and each array. With many at work, that costs a third
of the time, and the one that has a write lock gets only its share of the rest.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

SLICE = 0.05
"""Seconds after which a turn stops counting, so that a long transaction keeps no other waiting."""


class _Turn(NamedTuple):
    bell: threading.Lock
    weight: int


class Turns:
    """Lets `at_once` threads run, and queues the rest."""

    def __init__(self) -> None:
        self.at_once = 1
        self._running: dict[_Turn, float] = {}
        self._waiting: deque[_Turn] = deque()
        self._guard = threading.Lock()

    @contextmanager
    def turn(self, *, first: bool) -> Iterator[None]:
        """Run a block in its turn, which is the next, and counts twice, if it goes `first`."""
        turn = _Turn(threading.Lock(), 2 if first else 1)
        turn.bell.acquire()
        try:
            with self._guard:
                self._waiting.insert(0 if first else len(self._waiting), turn)
                self._admit()
            while not turn.bell.acquire(timeout=SLICE):
                with self._guard:
                    self._admit()
            yield
        finally:
            with self._guard:
                if self._running.pop(turn, None) is None and turn in self._waiting:
                    self._waiting.remove(turn)
                self._admit()

    def _admit(self) -> None:
        now = time.monotonic()
        while self._waiting and sum(it.weight for it, at in self._running.items() if now - at < SLICE) < self.at_once:
            self._running[turn := self._waiting.popleft()] = now
            turn.bell.release()
