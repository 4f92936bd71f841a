"""How long `wellkept run` waits for its store.

Each call is made in a thread of its own, so the main thread can stop waiting, and hears signals, whatever a socket or
a database's driver does. A call that is given up may still arrive. The next sync then finds its files unchanged.
"""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any

from wellkept.memory.core.client import Backend
from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call
from wellkept.memory.notes.sync import sync_files
from wellkept.model.errors import Unavailable
from wellkept.model.policy import MB

FIRST_ANSWER = 10
"""Seconds that a store has for its first answer."""
ANY_ANSWER = 120
"""Seconds for a later one until the command ends, since a write may have to wait its turn."""
SILENCE = 5
"""Seconds without an answer after which a run whose command has ended gives up. A slow store gets more."""
LONGEST_SILENCE = 30
AFTER_SIGNAL = 2


class ImpatientBackend:
    """A backend that is waited for as long as any write is and, after `hurry`, only while it keeps answering."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.on_delay: Callable[[], object] | None = None
        """Called once, when a call has waited for `SILENCE` seconds."""
        self._took: dict[bool, float] = {}
        """The seconds that the last write (True) and the last read took."""
        self._hurried_at: float | None = None
        self._silent_since: float | None = None
        self._deadline = math.inf

    @property
    def location(self) -> str:
        return self._backend.location

    def hurry(self) -> None:
        """From now on, give up on a store that is silent. Any thread may call this."""
        self._hurried_at = self._hurried_at or time.monotonic()

    def stop_soon(self) -> None:
        """Give up in `AFTER_SIGNAL` seconds, even on a store that answers."""
        self._deadline = min(self._deadline, time.monotonic() + AFTER_SIGNAL)

    def execute(self, caller: Caller, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        started, writes = time.monotonic(), any(it.operation.writes for it in calls)
        files = [change for it in calls if it.operation is sync_files for change in it.arguments["changes"]]
        patience = min(SILENCE + 2 * max(self._took.values(), default=0), LONGEST_SILENCE)
        patience += sum(len(it.draft.body) for it in files) / MB
        self._check(started, writes, patience)
        answer = _in_thread(lambda: self._backend.execute(caller, calls, key))
        while not wait([answer], 0.1).done:
            self._check(started, writes, patience)
        self._took[writes], self._silent_since = time.monotonic() - started, None
        results: list[Any] = answer.result()
        return results

    def close(self) -> None:
        """Close the store, which may have reads to record, unless that hangs too."""
        in_trouble = self._silent_since or self._deadline < math.inf
        wait([_in_thread(self._backend.close)], 0.5 if in_trouble else SILENCE)

    def _check(self, started: float, writes: bool, patience: float) -> None:
        """Raise `Unavailable` if a call that began at `started` is not to be waited for any longer."""
        now, hurried_at = time.monotonic(), self._hurried_at
        if now > self._deadline:
            raise Unavailable("a signal ended the wait for the store.")
        if self.on_delay and now > started + SILENCE:
            self.on_delay()
            self.on_delay = None
        if hurried_at is None:
            since, patience = started, ANY_ANSWER if self._took else FIRST_ANSWER
        elif started < hurried_at:  # Only its connection may be dead, so the last sync gets a try of its own.
            since, patience = started, patience if writes else 0
        else:
            since = self._silent_since or started
        if now > since + patience:
            self._silent_since = hurried_at and max(since, hurried_at)
            raise Unavailable(
                f"the store did not answer within {patience:.0f} seconds. "
                "Check that its server is up, and that no other writer holds it."
            )


def _in_thread(work: Callable[[], Any]) -> Future[Any]:
    """Start work in a thread that, unlike an executor's, does not keep the process from ending."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
