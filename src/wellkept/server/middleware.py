"""What every request passes first: checks of its host, origin, rate and size. Then its metrics and log line."""

import time
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import anyio
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, HTTPConnection
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wellkept.model.errors import Forbidden, TooLarge, Unavailable, WellkeptError
from wellkept.model.policy import MAX_REQUEST, describe_size
from wellkept.server import logs, metrics, threads
from wellkept.server.node import Node, bearer_token, client_address
from wellkept.server.responses import error_response, remedies_for

MAX_ANONYMOUS_BODY = 16_384
DRAIN_TIMEOUT = 5
"""Seconds that a client gets to finish sending a body that was refused."""
PROBES = ("/healthz", "/readyz")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store", "Referrer-Policy": "same-origin"}
_BUG = Unavailable("the server failed, and its log says where. Please report it.")


class RequestMiddleware:
    def __init__(self, app: ASGIApp, node: Node) -> None:
        self._app = app
        self._node = node
        self._public = urlsplit(node.url)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 0
        request, rates = HTTPConnection(scope), self._node.requests
        threads.client.set(f"at {client_address(request)}")
        body = _LimitedBody(request, receive)
        credential = f"token {bearer_token(request) or request.headers.get('cookie', '')}"

        async def respond(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            elif status >= 400 and body.unread and not message.get("more_body"):
                await send({**message, "more_body": True})
                await body.discard()
                message = {"type": "http.response.body"}
            await send(message)

        try:
            if scope["path"] not in PROBES:
                self._check_host_and_origin(request)
                # Anyone can make up a new token for each request, so only one that has worked has its own allowance.
                rates.take(credential if credential in rates else client_address(request))
            await self._app(scope, body.receive, respond)
        except ClientDisconnect:
            status = status or 499
        except Exception as error:
            if not isinstance(error, WellkeptError):
                logs.log_exception(error)
            if not status:
                known = remedies_for(request).in_error(error) if isinstance(error, WellkeptError) else None
                await (error_response(known) if known else error_response(_BUG, 500))(scope, receive, respond)
        if "principal" in scope and credential not in rates:
            rates.take(credential)
        method = scope["method"] if scope["method"] in _METHODS else "other"
        # Starlette before 1.7 puts the endpoint in the scope, but not its route.
        routes = (it for it in scope["app"].routes if isinstance(it, Route) and it.endpoint is scope.get("endpoint"))
        route = next((it.path_format for it in routes), "none")
        seconds, principal = time.perf_counter() - started, scope.get("principal")
        metrics.count_request(method, route, status, seconds)
        logs.log("request", method=method, route=route, status=status, ms=round(seconds * 1000, 1), principal=principal)

    def _check_host_and_origin(self, request: HTTPConnection) -> None:
        """Refuse a foreign Origin, and any Host but localhost, an IP address or the public name, against web pages."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin", "").lower()
        if not self._is_allowed_host(host):
            raise Forbidden("this server does not answer to that host name. Its owner can set it in WELLKEPT_URL.")
        scheme, _, site = origin.partition("://")
        same_origin = scheme == self._public.scheme if site == self._public.netloc.lower() else site == host
        if origin and not same_origin:
            raise Forbidden("a page from another origin may not call this server. Call it from a program.")

    def _is_allowed_host(self, host: str) -> bool:
        with suppress(ValueError):
            parts = urlsplit(f"//{host}")
            name, _ = parts.hostname or "", parts.port  # Reading the port refuses one that is not a number.
            return name in ("localhost", self._public.hostname) or bool(ip_address(name))
        return False


class _LimitedBody:
    def __init__(self, request: HTTPConnection, receive: Receive) -> None:
        self._scope = request.scope
        self._receive = receive
        self._declared = int(request.headers.get("content-length", 0))
        self._size = 0
        self.unread = bool(self._declared) or "transfer-encoding" in request.headers

    async def receive(self) -> Message:
        """Return the next message, or raise `TooLarge` past the body's limit, which is lower until authentication."""
        self._check(self._declared)
        message = await self._next()
        self._size += len(message.get("body", b""))
        self._check(self._size)
        return message

    async def discard(self) -> None:
        """Read and drop the rest. Closing on a client that is still sending would reset it before it saw the error."""
        with anyio.move_on_after(DRAIN_TIMEOUT):
            while self.unread:
                await self._next()

    async def _next(self) -> Message:
        message = await self._receive()
        self.unread = bool(message.get("more_body"))
        return message

    def _check(self, length: int) -> None:
        limit = MAX_REQUEST if "principal" in self._scope else MAX_ANONYMOUS_BODY
        if length > limit:
            raise TooLarge(f"this request's body is limited to {describe_size(limit)}. Send it in parts.")
