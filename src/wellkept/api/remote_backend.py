"""Running operations on a server. It uses `http.client`, because a hook has no time to import more."""

import http.client
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode, urlsplit
from uuid import uuid4

import msgspec

from wellkept.memory.core import wire
from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call
from wellkept.memory.core.outcomes import checked_input
from wellkept.model import metadata
from wellkept.model.errors import Forbidden, TooLarge, Unauthenticated, Unavailable, WellkeptError
from wellkept.model.policy import MAX_REQUEST, describe_size
from wellkept.store.db.database import IN_DOUBT, LOCK_TIMEOUT
from wellkept.system import proxies, settings

CONNECT_TIMEOUT = 10
READ_TIMEOUT = 30
WRITE_TIMEOUT = 2 * LOCK_TIMEOUT
"""Longer, because a write may have to wait its turn."""
PATIENCE = 5
"""Seconds that a request waits, in all, when the server asks it to slow down."""

USER_AGENT = "Wellkept"
"""It tells a server to word remedies for the command line. For a program, they are put in Python's terms here."""

_NO_TUNNEL = "Tunnel connection failed: "
_ERRORS = {error.code: error for error in WellkeptError.__subclasses__()}


class _Reply(msgspec.Struct):
    items: list[msgspec.Raw]


class _Refusal(msgspec.Struct):
    error: dict[str, str]


class RemoteBackend:
    """A server, called over connections that stay open. Threads can share it."""

    def __init__(self, server: settings.Server) -> None:
        self.location = server.url
        self.token = server.token
        self._url = urlsplit(server.url)
        self._idle: list[http.client.HTTPConnection] = []

    def execute(self, caller: Caller, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        if caller.acting_as:
            raise Forbidden("on a server you are who your token says. Leave out --as, or use that principal's token.")
        operations = [call.operation for call in calls]
        steps = [
            {"operation": it.operation.name, "arguments": it.operation.signature.without_defaults(it.arguments)}
            for it in calls
        ]
        with checked_input():
            for call in calls:  # JSON would turn NaN into null.
                metadata.encode(call.arguments.get("metadata") or {})
            given = {"Wellkept-Agent": caller.agent, "Wellkept-Run": caller.run}
            headers = {name: quote(value) for name, value in given.items() if value}
            if any(operation.writes for operation in operations):
                headers["Idempotency-Key"] = key or uuid4().hex
            query = "" if caller.space is None else f"?{urlencode({'space': caller.space})}"
            body: dict[str, object] = {
                "calls": steps,
                "project": caller.project,
                "project_review": caller.project_review,
            }
            # An older server refuses these fields. In the query it would ignore the user, and write for everyone.
            newer = {"beside": caller.beside or None, "user": caller.end_user}
            body |= {name: value for name, value in newer.items() if value is not None}
            reply: _Reply = self.request("POST", f"/batch{query}", body, _Reply, headers)
        if any(operation.erases for operation in operations):
            settings.clear_brief_cache()
        try:
            return [wire.result(it.signature, item) for it, item in zip(operations, reply.items, strict=True)]
        except ValueError:
            raise Unavailable(
                f"{self.location} answered, but not as this version of Wellkept does. {_doubt(headers)}"
                "Check the address, and that both ends have the same version."
            ) from None

    def request(self, method: str, path: str, body: object, gives: Any, headers: Mapping[str, str] = {}) -> Any:
        """Send JSON and return the reply as the type `gives`, or raise. It retries if told to slow down."""
        if len(data := msgspec.json.encode(body)) > MAX_REQUEST:
            raise TooLarge(f"a request to a server is limited to {describe_size(MAX_REQUEST)}. Send it in parts.")
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", **headers}
        headers["User-Agent"] = USER_AGENT
        lost = False
        for retries in reversed(range(PATIENCE + 1)):
            response, answer, lost = self._send(method, f"{self._url.path}/api/v1{path}", data, headers, sent=lost)
            if not (retries and response.getheader("Retry-After") == "1"):
                break
            time.sleep(1)
        try:
            if response.status == 200:
                return msgspec.json.decode(answer, type=gives)
            error = msgspec.json.decode(answer, type=_Refusal).error
            kind, message = _ERRORS.get(error["code"], Unavailable), error["message"]
        except (ValueError, KeyError):
            raise Unavailable(
                f"{self.location} answered with status {response.status}, but not as Wellkept does. {_doubt(headers)}"
                f"Check the address, and that the server is up.{self._proxy_advice()}"
            ) from None
        if kind is Unauthenticated:
            settings.clear_brief_cache()
        # These two come before the server looks up the key, so they say nothing of the try whose answer was lost.
        if lost and kind in (Unavailable, Unauthenticated) and IN_DOUBT not in message:
            message = f"{message} {_doubt(headers)}".rstrip()
        raise kind(message)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _send(
        self, method: str, path: str, data: bytes, headers: Mapping[str, str], *, again: bool = True, sent: bool = False
    ) -> tuple[http.client.HTTPResponse, bytes, bool]:
        """Send a request, twice if need be. Return the response, its body, and whether an earlier answer was lost."""
        lost = sent
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._new_connection()
        writes, target = "Idempotency-Key" in headers, path
        if self._proxy and self._url.scheme == "http":  # Many proxies tunnel to no port but 443.
            target, headers = f"http://{self._url.netloc}{path}", {**headers, **self._proxy.headers}
        try:
            if connection.sock is None:
                connection.connect()
            connection.sock.settimeout(WRITE_TIMEOUT if writes else READ_TIMEOUT)
            connection.request(method, target, data, headers)
            sent = True
            response = connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            self.close()
            # An idle connection may have been closed, or a node stopped. A write's key makes it safe to send again.
            if again and not isinstance(error, TimeoutError):
                return self._send(method, path, data, headers, again=False, sent=sent)
            advice = f"{_doubt(headers) if sent else ''}Check the address, or try again later.{self._proxy_advice()}"
            raise Unavailable(f"the server at {self.location} cannot be reached: {_cause(error)}. {advice}") from None
        self._idle.append(connection)
        return response, answer, lost

    @cached_property
    def _proxy(self) -> proxies.Proxy | None:
        return proxies.for_url(self.location)

    def _new_connection(self) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
        if not (proxy := self._proxy):
            return kind(self._url.netloc, timeout=CONNECT_TIMEOUT)
        connection = kind(proxy.host, proxy.port, timeout=CONNECT_TIMEOUT)
        if self._url.scheme == "https":
            connection.set_tunnel(self._url.netloc, headers=proxy.headers)
        return connection

    def _proxy_advice(self) -> str:
        if not self._proxy:
            return ""
        return (
            f" It was tried through the proxy at {self._proxy}. "
            f"Check {self._url.scheme.upper()}_PROXY and any password in it, or add {self._url.hostname} to NO_PROXY."
        )


def _doubt(headers: Mapping[str, str]) -> str:
    """Return the warning that a write may have happened, or nothing for a read."""
    return f"{IN_DOUBT} " if "Idempotency-Key" in headers else ""


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if str(error).startswith(_NO_TUNNEL):
        return f"the proxy answered with status {str(error).removeprefix(_NO_TUNNEL)[:3]}"
    if isinstance(error, OSError):
        return error.strerror or "it closed the connection"
    return "its answer was cut short, or is not HTTP"
