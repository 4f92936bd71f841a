"""The threads in which requests run. Neither a writer that waits nor one busy client can take them all."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import TypeVar
from weakref import WeakValueDictionary

import anyio

from wellkept.embeddings.engine import waiting_until
from wellkept.store.db import locks

R = TypeVar("R")

client: ContextVar[str] = ContextVar("client", default="")
"""Whom the current request counts against: its principal or, until that is known, its address."""


class Threads:
    """So many threads in all, of which one client can have a `share`."""

    def __init__(self, total: int, share: int) -> None:
        self._all, self._share = anyio.CapacityLimiter(total), share
        self._shares: WeakValueDictionary[str, anyio.Semaphore] = WeakValueDictionary()
        self.requests, self._total = 0, total

    async def run(self, work: Callable[[], R]) -> R:
        """Return the result of a blocking function. Its time in the queue counts toward its wait for a lock."""
        arrived = time.monotonic()

        def in_turn() -> R:
            with locks.waiting_at_most(arrived + locks.LOCK_TIMEOUT - time.monotonic()):
                if self.requests <= self._total:
                    return work()
                with waiting_until(arrived):  # While others queue for this thread, no search waits for vectors.
                    return work()

        self.requests += 1
        try:
            async with self._shares.setdefault(client.get(), anyio.Semaphore(self._share)):
                return await anyio.to_thread.run_sync(in_turn, limiter=self._all)
        finally:
            self.requests -= 1
