"""One server process. All that it knows is in the database, so any number can run side by side."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ParamSpec, TypeVar
from urllib.parse import unquote

import anyio
from starlette.requests import HTTPConnection

from wellkept.api.client import Client
from wellkept.api.local_backend import LocalBackend
from wellkept.local.capture import passes
from wellkept.local.capture.jobs import Job
from wellkept.local.project import NO_PROJECT
from wellkept.memory.access import accounts
from wellkept.memory.core.client import BaseClient
from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call
from wellkept.memory.core.outcomes import explaining_input
from wellkept.memory.history import feed
from wellkept.model.errors import Unavailable, WellkeptError
from wellkept.model.names import name_from
from wellkept.server.logs import log
from wellkept.server.rate_limits import Buckets
from wellkept.system import settings

P = ParamSpec("P")
R = TypeVar("R")

THREADS = 8
"""More would spend their time handing Python's lock to each other."""
WRITERS = 2
"""Writes wait for the database's one lock in threads of their own, so that they hold up no read."""
POLL = 0.2
"""Seconds between looks for what other nodes have written."""


@dataclass
class Node:
    """What requests share. It is their clients' `Backend`, which keeps the database's own words out of errors."""

    backend: LocalBackend
    url: str
    """Where people reach it, which behind a proxy is not where it listens."""
    requests: Buckets
    guesses: Buckets = field(default_factory=lambda: Buckets(per_second=1 / 30, burst=10))
    """Tries at one name's password, from one address."""
    all_guesses: Buckets = field(default_factory=lambda: Buckets(per_second=1 / 5, burst=50))
    """The same from anywhere. It is looser, so that one address cannot lock a person out."""
    sign_ins: Buckets = field(default_factory=lambda: Buckets(per_second=1, burst=60))
    stopping: bool = False
    _threads: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(THREADS))
    _writers: anyio.CapacityLimiter = field(default_factory=lambda: anyio.CapacityLimiter(WRITERS))
    _captures: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1))
    _newest: tuple[float, int] = (0.0, 0)

    def __post_init__(self) -> None:
        self.location = self.backend.location
        self._operator = Client(self, Caller(settings.user(), project=NO_PROJECT.space))
        with suppress(WellkeptError):  # A server needs no project.
            self._operator = self._operator.in_space(None)

    def client(self, caller: Caller) -> Client:
        """Return a request's client. In the space of the project that the server was started in, it has its folder."""
        client, project = Client(self, caller, None, False, self._start_capture), self._operator.caller.project
        if project == NO_PROJECT.space or project != (caller.space or caller.project):
            return client
        return replace(client, mirror=self._operator.mirror, has_files=client.is_local_user)

    def execute(self, caller: Caller, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        with self.explaining():
            return self.backend.execute(caller, calls, key)

    def close(self) -> None:
        """Wait for a capture pass that is under way. The turns of any others keep until the next."""
        self._captures.shutdown(cancel_futures=True)

    def _start_capture(self, job: Job, client: BaseClient) -> None:
        self._captures.submit(passes.run, job, client.with_caller(run=None, **job.caller))

    async def run(self, function: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return await self.in_thread(partial(function, *args, **kwargs), writes=False)

    async def answer(self, client: Client, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        """Return the results of a client's calls, which are run in a thread."""
        writes = any(call.operation.writes for call in calls)
        return await self.in_thread(partial(client.execute, calls, key), writes=writes)

    async def in_thread(self, work: Callable[[], R], *, writes: bool) -> R:
        """The core blocks, so it runs in a thread."""
        with self.explaining():
            return await anyio.to_thread.run_sync(work, limiter=self._writers if writes else self._threads)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            with explaining_input():
                yield
        except Unavailable as error:
            if not isinstance(error.__cause__, self.backend.database.failure | OSError):
                raise
            # The database's address and its own words are for the operator.
            log("database", cause=type(error.__cause__).__name__)
            raise Unavailable("the server cannot use its database just now. Try again shortly.") from None

    async def caller(self, request: HTTPConnection) -> Caller:
        """The bearer of the request's token, in the space and the run that it asks for."""
        caller = await self.run(accounts.authenticate, self.backend.database, bearer(request))
        request.scope["principal"] = caller.user
        agent, run = (unquote(request.headers.get(f"wellkept-{it}", "")) or None for it in ("agent", "run"))
        space = request.query_params.get("space")
        return replace(caller, agent=agent, run=run, space=space, project=caller.project or NO_PROJECT.space)

    def admit_guess(self, request: HTTPConnection, name: str) -> None:
        self.sign_ins.take(address(request))
        name = name_from(name.strip())
        self.guesses.take(f"{address(request)} {name}")
        self.all_guesses.take(name)

    async def newest(self) -> int:
        """The number of the last event. However many listeners ask, the database is asked once a poll."""
        if time.monotonic() - self._newest[0] >= POLL:
            self._newest = (time.monotonic(), self._newest[1])
            number = await self.run(feed.newest, self.backend.database)
            self._newest = (self._newest[0], number)
        return self._newest[1]


def node_of(request: HTTPConnection) -> Node:
    node: Node = request.app.state.node
    return node


def bearer(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def address(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""
