"""MCP over streamable HTTP. The session's id carries all that there is to remember, so any node can answer."""

import json
from dataclasses import replace
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import Response

from wellkept.api import Memory
from wellkept.hooks.clients import agent_for, run_key
from wellkept.mcp import protocol
from wellkept.mcp.protocol import Connection, ProtocolError, failure
from wellkept.model import names
from wellkept.server.node import node_of


async def mcp(request: Request) -> Response:
    node = node_of(request)
    caller = await node.caller(request)
    try:
        message = json.loads(await request.body())
    except (ValueError, RecursionError):
        return _reply(failure(None, ProtocolError(protocol.PARSE_ERROR, "The body is not JSON.")), 400)
    if request.headers.get("mcp-protocol-version") not in (None, *protocol.VERSIONS):
        return _reply(failure(None, protocol.unsupported(request.headers["mcp-protocol-version"])), 400)
    session, _, client = request.headers.get("mcp-session-id", "").partition(".")

    def memory_for(client: str, conversation: str | None) -> Memory:
        agent, conversation = caller.agent or _agent(client), conversation or session
        run = caller.run or (run_key(agent, conversation) if conversation else None)
        return Memory(node.backend, replace(caller, agent=agent, run=run))

    connection = Connection(memory_for, client)
    if (answer := await node.run(connection.answer, message)) is None:
        return Response(status_code=202)
    if "error" in answer:
        return _reply(answer, 400 if answer["error"]["code"] in protocol.MALFORMED else 200)
    reply = _reply(answer, 200)
    if message["method"] == "initialize":
        reply.headers["Mcp-Session-Id"] = f"{uuid4().hex}.{_agent(connection.client)}"
    return reply


def _agent(client: str) -> str:
    return names.name_from(agent_for(client))


def _reply(message: object, status: int) -> Response:
    return Response(json.dumps(message), status, media_type="application/json")
