"""What every request passes first: checks that need no database, and one line in the log."""

import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellkept.model.errors import Forbidden, TooLarge, Unavailable, WellkeptError
from wellkept.model.policy import MAX_REQUEST, describe_size
from wellkept.server import telling
from wellkept.server.node import Node, address, bearer
from wellkept.server.replies import refusal

MAX_ANONYMOUS_BODY = 16_384
PROBES = ("/healthz", "/readyz")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store", "Referrer-Policy": "same-origin"}


class Door:
    def __init__(self, app: ASGIApp, node: Node) -> None:
        self._app = app
        self._node = node
        self._public = urlsplit(node.url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        try:
            request = HTTPConnection(scope)
            if scope["path"] not in PROBES:
                self._check_source(request)
                self._node.requests.take(bearer(request) or request.headers.get("cookie") or address(request))
            await self._app(scope, _limited(request, receive), answer)
        except ClientDisconnect:
            status = status or 499
        except Exception as error:
            if not isinstance(error, WellkeptError):
                telling.failed(error)
            if not status:
                failure = refusal(error) if isinstance(error, WellkeptError) else refusal(_BROKEN, 500)
                await failure(scope, receive, answer)
        method = scope["method"] if scope["method"] in _METHODS else "other"
        route = getattr(scope.get("route"), "path_format", "none")
        telling.answered(method, route, status, time.perf_counter() - started, scope.get("principal"))

    def _check_source(self, request: HTTPConnection) -> None:
        """Any web page can make a browser call a local address, or point a name of its own at one."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin", "").lower()
        if not self._is_ours(host):
            raise Forbidden("this server does not answer to that host name. Its owner can set it in WELLKEPT_URL.")
        if origin and origin.partition("://")[2] not in (host, self._public.netloc.lower()):
            raise Forbidden("a page from another origin may not call this server. Call it from a program.")

    def _is_ours(self, host: str) -> bool:
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in ("localhost", self._public.hostname) or bool(ip_address(name))
        return False


_BROKEN = Unavailable("the server failed, and its log says where. Please report it.")


def _limited(request: HTTPConnection, receive: Receive) -> Receive:
    """A body is refused before it is read if it says that it is too long, and else as soon as it is."""
    size = 0

    def check(length: int) -> None:
        limit = MAX_REQUEST if "principal" in request.scope else MAX_ANONYMOUS_BODY
        if length > limit:
            raise TooLarge(f"this request's body is limited to {describe_size(limit)}. Send it in parts.")

    async def limited() -> Message:
        nonlocal size
        check(int(request.headers.get("content-length", 0)))
        message = await receive()
        check(size := size + len(message.get("body", b"")))
        return message

    return limited
