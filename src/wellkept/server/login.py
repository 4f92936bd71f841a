"""The two routes by which `wellkept login` gets a token through its person's browser."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from wellkept.memory.access import terminals
from wellkept.memory.access.tokens import Label
from wellkept.model.administration import LoginAnswer, LoginCode
from wellkept.model.errors import NotFound
from wellkept.server.node import client_address, node_of
from wellkept.server.responses import json_response
from wellkept.server.rest import decode


class NewLogin(msgspec.Struct, forbid_unknown_fields=True):
    machine: Label = ""


class LoginSecret(msgspec.Struct, forbid_unknown_fields=True):
    secret: str


async def start_login(request: Request) -> Response:
    """Get a code for a person to approve at `/terminal`. Only a server with single sign-on gives one."""
    node, asked = node_of(request), decode(await request.body(), NewLogin)
    if not node.admission.provider:
        raise NotFound("this server has no single sign-on. Sign in with a name and a password.")
    node.limit_anonymous(request)
    address = client_address(request)
    code, secret = await node.in_thread(lambda: terminals.start(node.database, asked.machine, address), writes=True)
    return json_response(LoginCode(code=code, secret=secret))


async def finish_login(request: Request) -> Response:
    """Collect the token for an approved code, once. It is null while the person has yet to decide."""
    node, asked = node_of(request), decode(await request.body(), LoginSecret)
    token = await node.in_thread(lambda: terminals.collect(node.database, asked.secret), writes=True)
    return json_response(LoginAnswer(token=token))
