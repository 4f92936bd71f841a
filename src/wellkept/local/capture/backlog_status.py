"""What waits in a store for its operator's model, as `health`, `capture status` and the web app tell it."""

from contextlib import suppress

from wellkept.memory.core.client import BaseClient
from wellkept.memory.upkeep.capture import Queue, capture_queue
from wellkept.model.errors import Forbidden, NotFound


def load(client: BaseClient) -> Queue | None:
    """Return the queue of the client's space, or None if the caller is no owner there or the server is too old."""
    with suppress(Forbidden, NotFound):
        return client.call(capture_queue)
    return None


def describe(queue: Queue) -> str:
    whose = "1 user or space" if queue.waiting == 1 else f"{queue.waiting} users or spaces"
    said = f"Messages of {whose} wait for capture, since {queue.since:%Y-%m-%d %H:%M} UTC."
    if not queue.is_on:
        return f"{said} No model is set, so they are not read."
    return f"{said} It failed for {queue.failed}, and tries again: {queue.failure}" if queue.failed else said
