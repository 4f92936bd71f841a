"""MCP over streamable HTTP. The session's id carries all that there is to remember, so any node can answer."""

import json
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, unquote
from uuid import uuid4

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response

from wellkept.api.memory import Memory
from wellkept.hooks.clients import run_key
from wellkept.local.project import NO_PROJECT
from wellkept.mcp import protocol
from wellkept.mcp.protocol import META, Connection, ProtocolError, lookup
from wellkept.mcp.tools import TOOLS
from wellkept.memory.access import default_space
from wellkept.memory.core.identity import Caller
from wellkept.model import names
from wellkept.model.errors import Invalid, Unauthenticated
from wellkept.server.briefing import SharedBriefing
from wellkept.server.node import Node, node_of
from wellkept.server.oauth.routes import challenge
from wellkept.server.responses import error_response

_STATUS = {protocol.INVALID_REQUEST: 400, protocol.UNSUPPORTED_VERSION: 400}
# A client that made a handshake takes a 404 for the end of its session, so it gets none.
_STATELESS_STATUS = _STATUS | {protocol.NO_SUCH_METHOD: 404}
_MAX_NAMED = 20


async def mcp(request: Request) -> Response:
    node, headers = node_of(request), request.headers
    try:
        caller = await node.caller(request, for_mcp=True)
    except Unauthenticated as error:
        return error_response(error, headers={"WWW-Authenticate": challenge(request)})
    try:
        message = json.loads(await request.body())
    except (ValueError, RecursionError):
        return _response(ProtocolError(protocol.PARSE_ERROR, "The body is not JSON.").response(), 400)
    try:
        stateless = _check_headers(headers, message)
    except ProtocolError as error:
        id = lookup(message, "id")
        return _response(error.response(id if type(id) in (str, int) else None), 400)
    session, _, client = headers.get("mcp-session-id", "").partition(".")
    called = (str(lookup(it, "params", "name")) for it in (message if isinstance(message, list) else [message]))
    tools = [TOOLS[name] for name in called if name in TOOLS]
    may_read = tools or lookup(message, "method") == "server/discover"
    spaces = await _possible_spaces(node, caller) if may_read else ()

    def memory_for(agent: str, conversation: str | None) -> Memory:
        project = _only(spaces) if spaces else caller.project
        agent, conversation = caller.agent or agent, conversation or session
        run = caller.run or (run_key(agent, conversation) if conversation else None)
        return Memory(node.client(replace(caller, agent=agent, run=run, project=project)))

    briefing = SharedBriefing(node, memory_for)
    connection = Connection(memory_for, briefing, unquote(client), headers.get("mcp-protocol-version"))
    answer = await node.in_thread(lambda: connection.answer(message), writes=not all(it.read_only for it in tools))
    if answer is None:
        return Response(status_code=202)
    if isinstance(answer, list):
        return _response(answer, 200)
    if "error" in answer:
        return _response(answer, (_STATELESS_STATUS if stateless else _STATUS).get(answer["error"]["code"], 200))
    reply = _response(answer, 200)
    if message["method"] == "initialize":
        reply.headers["Mcp-Session-Id"] = f"{uuid4().hex}.{quote(connection.agent)}"
    return reply


async def _possible_spaces(node: Node, caller: Caller) -> Sequence[str]:
    """Return the spaces that a request may be meant for, or none if its address, token or run's id settles that."""
    settled = caller.space is not None or caller.project != NO_PROJECT.space or names.is_id(caller.run or "")
    return () if settled else await node.run(default_space.candidates, node.database, caller)


def _only(spaces: Sequence[str]) -> str:
    """Return the one space, or raise `Invalid`. That refuses a tool's call, since clients hide a failed handshake."""
    if len(spaces) == 1:
        return spaces[0]
    more = f" and {len(spaces) - _MAX_NAMED} more" if len(spaces) > _MAX_NAMED else ""
    raise Invalid(
        "this MCP server's address names no space, so nothing was read or saved. Ask the user to end it in "
        f"/mcp?space=NAME in their client's settings, with one of: {', '.join(spaces[:_MAX_NAMED])}{more}."
    )


def _check_headers(headers: Headers, message: object) -> bool:
    """Return whether the request is stateless. If so its headers must repeat its body, since proxies route by them."""
    version, meta = headers.get("mcp-protocol-version"), lookup(message, "params", "_meta")
    if version not in (None, *protocol.VERSIONS):
        raise protocol.unsupported_version(version)
    wanted, method = lookup(meta, f"{META}protocolVersion"), lookup(message, "method")
    if protocol.STATELESS_VERSION not in (version, wanted) or None in (method, lookup(message, "id")):
        return False
    if wanted is None or lookup(meta, f"{META}clientCapabilities") is None:
        needed = f"params._meta needs {META}protocolVersion and {META}clientCapabilities."
        raise ProtocolError(protocol.INVALID_PARAMS, needed)
    repeated = {"MCP-Protocol-Version": wanted, "Mcp-Method": method}
    if method == "tools/call":
        repeated["Mcp-Name"] = lookup(message, "params", "name")
    for name, value in repeated.items():
        wrapped = f"=?base64?{b64encode(str(value).encode(errors='replace')).decode()}?="
        if headers.getlist(name) not in ([value], [wrapped]):
            raise ProtocolError(protocol.HEADER_MISMATCH, f"Send the {name} header once, with the body's value.")
    return True


def _response(message: object, status: int) -> Response:
    return Response(json.dumps(message), status, media_type="application/json")
