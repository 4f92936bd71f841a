"""Changes as server-sent events. Each is read from the database, so it may have come through any node."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from wellkept.memory.core import reads
from wellkept.memory.core.identity import Caller
from wellkept.memory.history import feed
from wellkept.model.errors import WellkeptError
from wellkept.server.listeners import Listeners
from wellkept.server.node import node_of

HEARTBEAT = 15.0

_follow = reads("changes", "after")(feed.follow)
"""Declared here, outside the catalog, since it is no client's to call."""


async def events(request: Request) -> Response:
    """Follow `/changes` as server-sent events. To resume, send the last `id` as `Last-Event-ID` or as `after`."""
    after = request.headers.get("last-event-id") or request.query_params.get("after")
    if request.method == "HEAD":  # Its stream would hold the connection for ever, and send nothing.
        raise HTTPException(405)
    return await stream(request, await node_of(request).caller(request), after)


async def stream(request: Request, caller: Caller, after: str | None) -> Response:
    """Return a stream of the events after a number. Each read checks the token and the roles, so it ends with them."""
    node = node_of(request)
    listeners: Listeners = request.app.state.listeners

    async def read(cursor: Any) -> feed.Followed:
        return await node.run(lambda: node.client(caller).call(_follow, cursor))

    async def follow(found: feed.Followed) -> AsyncIterator[bytes]:
        # After an error the client comes back by itself, and is then told what is wrong.
        with suppress(WellkeptError), listeners.listening() as listener:
            while not node.stopping:
                listeners.subscribe(listener, found.topics, found.last)
                for event in found.changes.items:
                    yield b"id: %d\ndata: %s\n\n" % (event.seq, msgspec.json.encode(event))
                yield b"id: %d\n\n" % (cursor := found.changes.cursor)
                if cursor == found.last:
                    await listener.wait(cursor, HEARTBEAT)
                if not node.stopping:
                    found = await read(cursor)

    first = await read(after)  # Before the stream begins, so that a refusal has its own status.
    return StreamingResponse(follow(first), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})
