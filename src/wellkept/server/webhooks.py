"""The threads in which a server sends webhooks' messages."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from wellkept.memory.webhooks.outbox import Outbox
from wellkept.model.errors import Unavailable
from wellkept.model.webhooks import Endpoint
from wellkept.server import logs
from wellkept.system import background

INTERVAL, AFTER_FAILURE = 0.5, 5
"""Seconds between looks at the event log, and after one that failed."""
SENDERS = 32


def sending(outbox: Outbox) -> AbstractContextManager[None]:
    """Send messages as they fall due, until the block ends. Then finish the attempts that are under way."""
    return background.running("webhooks", partial(_watch, outbox))


def _watch(outbox: Outbox, stopping: threading.Event) -> None:
    """Give each webhook with a message due a thread until an attempt fails, so that a slow receiver keeps none."""

    def drain(endpoint: Endpoint) -> None:
        with logging_failures():
            while not stopping.is_set() and (tried := outbox.send(endpoint)):
                logs.log("webhook", webhook=endpoint.uuid[:8], id=tried.uuid, attempt=tried.attempts, error=tried.error)
                if tried.error:
                    return

    busy: dict[int, Future[None]] = {}
    pause = INTERVAL
    with ThreadPoolExecutor(SENDERS) as senders:
        while not stopping.wait(pause):
            busy, pause = {id: work for id, work in busy.items() if not work.done()}, AFTER_FAILURE
            with logging_failures():
                busy |= {it.id: senders.submit(drain, it) for it in outbox.gather() if it.id not in busy}
                pause = INTERVAL


@contextmanager
def logging_failures() -> Iterator[None]:
    """Log an exception and go on. What was due stays in the database, and is tried again."""
    try:
        yield
    except Unavailable as error:
        logs.log("database", cause=type(error.__cause__).__name__)
    except Exception as error:
        logs.log_exception(error)
