"""One server process. All that it knows is in the database, so any number can run side by side."""

import hashlib
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ParamSpec, TypeVar
from urllib.parse import unquote, urlsplit

from starlette.requests import HTTPConnection

from wellkept.api.client import Client
from wellkept.api.local_backend import LocalBackend
from wellkept.hooks.clients import run_key
from wellkept.local.project import NO_PROJECT, for_folder
from wellkept.memory.access import accounts
from wellkept.memory.core.identity import Caller, is_for_user
from wellkept.memory.core.operation import Call
from wellkept.memory.core.outcomes import checked_input
from wellkept.model.errors import Forbidden, Invalid, Unavailable, WellkeptError
from wellkept.model.names import lineage, name_from
from wellkept.server import threads
from wellkept.server.client import RequestClient
from wellkept.server.logs import log
from wellkept.server.rate_limits import MAX_KEYS, Buckets
from wellkept.server.scanner import Scanner
from wellkept.system import settings
from wellkept.system.admission import Admission

P = ParamSpec("P")
R = TypeVar("R")

READERS, READERS_EACH = 8, 6
"""Threads for reads, and for one client's. More would spend their time contending for the GIL."""
WRITERS, WRITERS_EACH = 500, 50
"""Threads for writes. Most of them only wait for a lock, apart from the reads and from writers that need another."""


class Node:
    """What requests share. It is their clients' `Backend`, which keeps the database's own words out of errors."""

    def __init__(self, backend: LocalBackend, url: str, requests: Buckets, admission: Admission | None = None) -> None:
        """`url` is where people reach it, which behind a proxy is not where it listens. `requests` limits rates."""
        self.backend, self.database, self.location = backend, backend.database, backend.location
        self.url = url
        self.requests = requests
        self.admission = admission or Admission()
        self.stopping = False
        self._tries_by_address = Buckets(per_second=1, burst=60)
        self._tries_by_address_and_name = Buckets(per_second=1 / 30, burst=10)
        self._tries_by_name = Buckets(per_second=1 / 5, burst=50)  # Looser, so that one address locks nobody out.
        self._threads = threads.Threads(READERS, READERS_EACH)
        self._writers = threads.Threads(WRITERS, WRITERS_EACH)
        backend.engine.indexer.is_pressed = lambda: self._threads.requests + self._writers.requests > READERS
        backend.scan = self._scanner = Scanner()
        self._holders: dict[bytes, Caller] = {}
        self._captures = ThreadPoolExecutor(1)
        self._operator = Client(self, Caller(settings.user(), project=NO_PROJECT.space))
        with suppress(WellkeptError, OSError):  # A server needs no project.
            self._operator = self._operator.in_project(for_folder(Path.cwd(), save=False))

    def client(self, caller: Caller) -> Client:
        """Return a request's client. In or above the project that the server started in, it syncs that one's folder."""
        project, space = self._operator.caller.project or "", (caller.space or caller.project or "").casefold()
        client = RequestClient(self, caller, has_files=False, conversations="in_store", capture_thread=self._captures)
        if project == NO_PROJECT.space or is_for_user(caller) or space not in lineage(project)[:-1]:
            return client
        return replace(client, mirror=self._operator.mirror, has_files=space == project and client.is_local_user)

    def execute(self, caller: Caller, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        with self._safe_errors():
            return self.backend.execute(caller, calls, key)

    def close(self) -> None:
        """Wait for the capture passes that run in this process, which call no model."""
        self._captures.shutdown()
        self._scanner.close()

    async def run(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Return the result of a blocking function, which is run in a thread for reads."""
        return await self.in_thread(lambda: function(*args, **kwargs), writes=False)

    async def in_thread(self, work: Callable[[], R], *, writes: bool) -> R:
        """Return the result of `work`, which is run in a thread for writes or in one for reads."""
        with self._safe_errors():
            return await (self._writers if writes else self._threads).run(work)

    @contextmanager
    def _safe_errors(self) -> Iterator[None]:
        """Raise bad input as `Invalid`, and a database's failure without its address or its own words."""
        try:
            with checked_input():
                yield
        except Unavailable as error:
            if not isinstance(error.__cause__, self.database.failure | OSError):
                raise
            log("database", cause=type(error.__cause__).__name__)
            raise Unavailable("the server cannot use its database just now. Try again shortly.") from None

    async def authenticate(self, request: HTTPConnection, token: str, *, for_mcp: bool = False) -> Caller:
        """Return a token's holder, and record them as the request's principal. Raises `Unauthenticated`."""
        return _admit(request, await self.run(accounts.authenticate, self.database, token, for_mcp=for_mcp))

    async def caller(self, request: HTTPConnection, *, for_mcp: bool = False) -> Caller:
        """Return the holder of a request's bearer token, as the agent and in the space and run that it asks for."""
        return _as_asked(await self.authenticate(request, bearer_token(request), for_mcp=for_mcp), request)

    @asynccontextmanager
    async def calling(self, request: HTTPConnection) -> AsyncIterator[Caller]:
        """Yield `caller` for a block that only runs operations, each of which checks the token in its transaction.

        So a token's holder is remembered, unless their default space is wanted, and looked up again only on an error.
        """
        token = bearer_token(request)
        key = hashlib.sha256(token.encode(errors="replace")).digest()
        known = self._holders.pop(key, None) if "space" in request.query_params else None
        self._holders[key] = holder = _admit(request, known) if known else await self.authenticate(request, token)
        if len(self._holders) > MAX_KEYS:
            del self._holders[next(iter(self._holders))]
        try:
            yield _as_asked(holder, request)
        except WellkeptError as error:
            self._holders.pop(key, None)
            if known and not isinstance(error, Unavailable):
                await self.authenticate(request, token)
            raise

    def address(self, request: HTTPConnection) -> str:
        """Return the server's address as a request knows it: the public one, unless it came to another host name."""
        is_public = request.url.hostname == urlsplit(self.url).hostname
        return self.url if is_public else f"{request.url.scheme}://{request.url.netloc}"

    def limit_anonymous(self, request: HTTPConnection) -> None:
        """Count a step toward signing in, which anyone may take. Raise `RateLimited` if its address takes too many."""
        self._tries_by_address.take(client_address(request))

    def allow_password_attempt(self, request: HTTPConnection, name: str) -> None:
        """Count a try at a name's password. Raise if passwords are off, or if there have been too many."""
        if not self.admission.passwords:
            raise Forbidden("passwords are switched off on this server. Use single sign-on.")
        self.limit_anonymous(request)
        name = name_from(name.strip())
        self._tries_by_address_and_name.take(f"{client_address(request)} {name}")
        self._tries_by_name.take(name)


def _admit(request: HTTPConnection, holder: Caller) -> Caller:
    request.scope["principal"] = holder.user
    threads.client.set(holder.user)
    return holder


def _as_asked(holder: Caller, request: HTTPConnection) -> Caller:
    agent, run = (unquote(request.headers.get(f"wellkept-{it}", "")) or None for it in ("agent", "run"))
    if holder.agent:  # Its token fixes who it is, so it must not step into the run of its person's other agents.
        agent, run = holder.agent, run and run_key(holder.agent, run)
    query = request.query_params
    # Ignoring a slip here would give one user's request the whole application's view.
    users = [name for name, _ in query.multi_items() if name.casefold().startswith("user")]
    if users not in ([], ["user"]) or len(set(query.getlist("space"))) > 1:
        raise Invalid("name the space and the user once each, as in ?space=support&user=ID.")
    try:
        unquote(request.scope["query_string"], errors="strict")
    except UnicodeError:  # Two ids would otherwise become one.
        raise Invalid("the query is not UTF-8. Percent-encode its text as that.") from None
    space, user = query.get("space"), query.get("user")
    return replace(holder, agent=agent, run=run, space=space, end_user=user, project=holder.project or NO_PROJECT.space)


def node_of(request: HTTPConnection) -> Node:
    node: Node = request.app.state.node
    return node


def bearer_token(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def client_address(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""
