"""Waking the event streams that new events concern. One task asks the database for all of a node's streams."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context

import anyio

from wellkept.memory.history import feed
from wellkept.model.errors import WellkeptError
from wellkept.server.logs import log_exception
from wellkept.server.node import Node

POLL_INTERVAL = 0.2
"""Seconds between looks for what any node has written."""


class Listener:
    """One stream's topics. Being woken only has it read from its own cursor, so nothing here decides what it gets."""

    def __init__(self) -> None:
        self.topics: frozenset[str] = frozenset()
        self._due: float = 0
        self._woken = asyncio.Event()

    def wake(self, through: float) -> None:
        """Say that an event up to this number may concern it."""
        self._due = through
        self._woken.set()

    async def wait(self, cursor: int, seconds: float) -> None:
        """Return once an event after `cursor` may concern it, or the time is up."""
        with anyio.move_on_after(seconds):
            while self._due <= cursor:
                self._woken.clear()
                await self._woken.wait()
        self._due = 0


class Listeners:
    """A node's open streams. While there are none, it asks the database nothing."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._all: set[Listener] = set()
        self._position = 0
        """The last event that has been looked at."""
        self._polling: asyncio.Task[None] | None = None

    @contextmanager
    def listening(self) -> Iterator[Listener]:
        self._all.add(listener := Listener())
        try:
            yield listener
        finally:
            self._all.remove(listener)

    def subscribe(self, listener: Listener, topics: frozenset[str], after: int) -> None:
        """Have a listener woken by every event after a number that falls under one of the topics."""
        if self._polling is None or self._polling.done():  # In a context of its own, it counts against no client.
            self._position, self._polling = after, asyncio.create_task(self._poll(), context=Context())
            for other in self._all:  # After a failure, they may have read less far.
                other.wake(after)
        if topics != listener.topics:  # Some may have been looked at already, when it did not have these topics.
            listener.topics = topics
            listener.wake(self._position)

    async def _poll(self) -> None:
        node = self._node
        try:
            while self._all and not node.stopping:
                await asyncio.sleep(POLL_INTERVAL)
                self._position, topics = await node.run(feed.topics_since, node.database, self._position)
                for listener in self._all if topics else ():
                    if not topics.isdisjoint(listener.topics):
                        listener.wake(self._position)
        except WellkeptError:
            pass  # The node has logged it.
        except Exception as error:
            log_exception(error)
        # Each now finds out for itself that the node is stopping or the database is away. If neither, it polls anew.
        for listener in self._all:
            listener.wake(math.inf)
