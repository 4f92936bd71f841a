"""Changes as server-sent events. Each is read from the database, so it may have come through any node."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from wellkept.memory.core.identity import Caller
from wellkept.memory.history.feed import changes
from wellkept.model.errors import WellkeptError
from wellkept.model.results import Changes
from wellkept.server.node import POLL_INTERVAL, Node, node_of

HEARTBEAT = 15.0


async def events(request: Request) -> Response:
    """Follow `/changes` as server-sent events. To resume, send the last `id` as `Last-Event-ID` or as `after`."""
    node = node_of(request)
    after = request.headers.get("last-event-id") or request.query_params.get("after")
    if request.method == "HEAD":  # Its stream would hold the connection for ever, and send nothing.
        raise HTTPException(405)
    return await stream(node, lambda: node.caller(request), after)


async def stream(node: Node, authenticate: Callable[[], Awaitable[Caller]], after: str | None) -> Response:
    """Return a stream of the events after a number. Each read authenticates, so the stream ends with its token."""

    async def read(cursor: Any) -> Changes:
        client = node.client(await authenticate())
        return await node.run(lambda: client.call(changes, cursor))

    async def follow(found: Changes) -> AsyncIterator[bytes]:
        with suppress(WellkeptError):  # The client comes back by itself, and is then told what is wrong.
            while not node.stopping:
                for event in found.items:
                    yield b"id: %d\ndata: %s\n\n" % (event.seq, msgspec.json.encode(event))
                yield b"id: %d\n\n" % found.cursor
                until = time.monotonic() + HEARTBEAT
                while not node.stopping and time.monotonic() < until and await node.last_event() <= found.cursor:
                    await anyio.sleep(POLL_INTERVAL)
                found = await read(found.cursor)

    first = await read(after)  # Before the stream begins, so that a refusal has its own status.
    return StreamingResponse(follow(first), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
