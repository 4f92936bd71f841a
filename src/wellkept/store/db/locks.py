"""Waiting for write locks within one process. A lock is named after the top-level space that it guards."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from wellkept.model.errors import Unavailable
from wellkept.model.names import ROOT

STORE = ROOT
"""The lock of the whole store. Its holder is the only writer."""
LOCK_TIMEOUT = 60
"""Seconds that a writer waits for its turn."""
MOMENT = 0.25
"""Seconds that anything but a write waits for a lock, and the least that a write does."""

_deadline: ContextVar[float] = ContextVar("deadline", default=float("inf"))


class Busy(Unavailable):
    def __init__(self) -> None:
        super().__init__("other writers kept the store busy for too long, so nothing was changed. Try again.")


@contextmanager
def waiting_at_most(seconds: float) -> Iterator[None]:
    """Have the block's transactions stop waiting for locks after so many seconds from now, in all."""
    before = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(before)


def deadline() -> float:
    """Return until when, by the monotonic clock, a transaction that begins now waits for its locks."""
    now = time.monotonic()
    return min(max(_deadline.get(), now + MOMENT), now + LOCK_TIMEOUT)


@dataclass(frozen=True, slots=True, eq=False)
class _Place:
    urgent: bool
    reached: threading.Event = field(default_factory=threading.Event)


class Queues:
    """A first-come queue of threads for each lock. One that waits here holds no connection, and is woken at once."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[_Place]] = {}
        self._guard = threading.Lock()

    @contextmanager
    def turn(self, name: str, until: float, *, urgent: bool) -> Iterator[None]:
        """Run a block once those who came earlier are done, or raise `Busy` at the time `until`."""
        place = _Place(urgent)
        with self._guard:
            queue = self._queues.setdefault(name, deque())
            queue.append(place)
            queue[0].reached.set()
        try:
            if not place.reached.wait(until - time.monotonic()):
                raise Busy
            yield
        finally:
            with self._guard:
                queue.remove(place)
                if queue:
                    queue[0].reached.set()
                else:
                    del self._queues[name]

    def have_waiting(self, names: Iterable[str] | None = None) -> bool:
        """Whether an urgent thread waits in one of these queues, or in any."""
        with self._guard:
            queues = self._queues.values() if names is None else (self._queues.get(it, ()) for it in names)
            return any(it.urgent and not it.reached.is_set() for queue in queues for it in queue)
