"""The threads in which a server reads logged messages with its operator's model."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from wellkept.api.local_backend import LocalBackend
from wellkept.local.capture import operators, queued
from wellkept.local.capture.endpoint import Endpoint
from wellkept.local.capture.operators import OperatorsModel
from wellkept.memory.upkeep.backlog import Backlog, Batch
from wellkept.model import names
from wellkept.model.errors import Invalid
from wellkept.model.facts import Reach
from wellkept.server import logs, metrics
from wellkept.server.webhooks import AFTER_FAILURE, INTERVAL, logging_failures

CALLS = 8
"""The most calls to the model that one process has under way."""
LAST_CALLS = 3
"""Seconds that those get to end when the server stops. Then their messages are left to the next node."""
_MOST_FAILURES = 6
"""Each failure in a row doubles the wait before the next call, up to this many, so an outage costs few calls."""


@contextmanager
def capturing(backend: LocalBackend) -> Iterator[None]:
    """Have messages queued if there is a model, and read them as they fall due, until the block ends."""
    readers = _Readers(backend)
    readers.look_up_model()  # Before the first request, whose messages would otherwise not be queued.
    thread = threading.Thread(target=readers.watch, name="capture")
    thread.start()
    try:
        yield
    finally:
        readers.stopping.set()
        readers.wake.set()
        thread.join()


class _Readers:
    def __init__(self, backend: LocalBackend) -> None:
        self.stopping, self.wake = threading.Event(), threading.Event()
        self._backend, self._backlog = backend, Backlog(backend.database, backend.vault)
        self._busy: dict[threading.Thread, Batch] = {}
        self._reach: Reach | None = None
        self._told: dict[str, str | None] = {}
        self._failures, self._failed_at = 0, 0.0

    def look_up_model(self) -> OperatorsModel | None:
        """Return the model, which `capture on` or `off` may have changed, and tell the store what to queue."""
        model, problem = None, None
        try:
            model = operators.load()
        except Invalid as error:
            problem = error.message
        self._tell("problem", problem)
        reach = model.reach if model else Reach.NOBODY
        self._tell("model", model and f"{model.endpoint.url} reads the messages of {reach.name.lower()}.")
        if model or reach != self._reach:  # A node with no model says so only once, so that those with one prevail.
            self._backlog.set_reach(reach, at_least=reach == self._reach)
        self._reach = reach
        return model

    def watch(self) -> None:
        while not self.stopping.is_set():
            pause = AFTER_FAILURE * 1.0
            self.wake.clear()
            with logging_failures():
                if model := self.look_up_model():
                    self._start_due(model)
                pause = INTERVAL
            self.wake.wait(pause)
        until = time.monotonic() + LAST_CALLS
        for thread, batch in list(self._busy.items()):
            thread.join(until - time.monotonic())
            with logging_failures():
                if thread.is_alive() and batch.messages:
                    self._backlog.give_back(batch)

    def _start_due(self, model: OperatorsModel) -> None:
        self._tell("waits", hold := self._backlog.hold(model.endpoint.daily_limit))
        is_failing = self._failures > 1  # Once may be chance.
        if hold or (is_failing and time.monotonic() < self._failed_at + 2 ** (self._failures - 2)):
            return
        for name in self._backlog.due(model.reach, max((1 if is_failing else CALLS) - len(self._busy), 0)):
            if batch := self._backlog.take(name, model.endpoint.timeout):
                thread = threading.Thread(target=self._read, args=[batch, model.endpoint], daemon=True)
                self._busy[thread] = batch
                thread.start()

    def _read(self, batch: Batch, endpoint: Endpoint) -> None:
        with logging_failures():
            result = queued.read(self._backlog, batch, endpoint)
            if result.failure:
                self._failures, self._failed_at = min(self._failures + 1, _MOST_FAILURES), time.monotonic()
            elif result.messages:
                self._failures = 0
            self._backend.engine.after_write()
            metrics.count_capture(result.messages, result.kept, result.dropped, failed=bool(result.failure))
            if result != queued.Result():  # The name of a user's space stands for their id, which no file may keep.
                logs.log("capture", space=names.before_holder(batch.space.name), attempt=batch.attempt, **vars(result))
        del self._busy[threading.current_thread()]
        self.wake.set()

    def _tell(self, what: str, message: str | None) -> None:
        """Log a state of affairs when it begins."""
        if message and message != self._told.get(what):
            logs.log("capture", **{what: message})
        self._told[what] = message
