"""Connections to PostgreSQL. None carries a setting from one transaction to the next, so a pooler may stand between."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool, PoolTimeout

from wellkept.store.db.locks import MOMENT, Busy

Connection = psycopg.Connection[Any]

_MAX_IDLE_SECONDS = 60
_PREPARED_STATEMENTS = 400

# The driver warns of failures that are also raised, which would print each twice in a program that has no logging.
logging.getLogger("psycopg").addHandler(logging.NullHandler())


class Pool:
    """Up to `size` connections, made when they are needed."""

    def __init__(self, parameters: Mapping[str, Any], size: int) -> None:
        self._failure: tuple[float, psycopg.Error] | None = None
        self.round_trip = 1.0
        """The fewest seconds in which a transaction has begun."""
        self._lent: set[Connection] = set()
        pool = self

        class Watched(Connection):
            """The pool connects on threads of its own, and would keep to itself why it cannot."""

            @cached_property
            def kept_cursor(self) -> psycopg.Cursor[Any]:
                """One for rows that are fetched at once. Making a cursor costs half as much as a short query."""
                return self.cursor(binary=True)

            @classmethod
            def connect(cls, *args: Any, **kwargs: Any) -> Any:
                try:
                    return super().connect(*args, **kwargs)
                except psycopg.Error as error:
                    pool._failure = time.monotonic(), error
                    raise

        self._pool: ConnectionPool[Connection] = ConnectionPool(
            connection_class=Watched,
            kwargs={**parameters, "autocommit": True, "cursor_factory": psycopg.RawCursor},
            configure=_configure,
            min_size=0,
            max_size=size,
            max_idle=_MAX_IDLE_SECONDS,
            reconnect_timeout=0,
            num_workers=1,
            open=True,
        )

    @contextmanager
    def begun(self, begin: str, until: float) -> Iterator[Connection]:
        """Lend a connection on which the statements in `begin` have run."""
        for spare in reversed(range(self._pool.max_size + 1)):
            self._lent.add(connection := self._take(until))
            try:
                try:
                    sent = time.perf_counter()
                    connection.execute(begin, prepare=False)
                    self.round_trip = min(self.round_trip, time.perf_counter() - sent)
                except psycopg.Error:
                    if connection.closed and spare:  # It died while it was idle, as in a restart of the server.
                        continue
                    with suppress(psycopg.Error):
                        connection.execute("COMMIT", prepare=False)
                    raise
                yield connection
                return
            finally:
                self._lent.remove(connection)
                self._pool.putconn(connection)

    def close(self) -> None:
        self._pool.close(MOMENT)

    def _take(self, until: float) -> Connection:
        """Return a connection, or raise why none can be made. While some are in use, one of those is worth a wait."""
        asked = time.monotonic()
        while True:
            try:
                return self._pool.getconn(MOMENT)
            except PoolTimeout:
                if self._failure and self._failure[0] >= asked and not self._lent:
                    raise self._failure[1] from None
                if time.monotonic() >= until:
                    raise Busy from None


def _configure(connection: Connection) -> None:
    """Prepare statements only on a connection that is the server's own. A pooler makes up the id that it announces."""
    (own,) = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone() or (None,)
    connection.prepare_threshold = 5 if own == connection.info.backend_pid else None
    connection.prepared_max = _PREPARED_STATEMENTS
