"""Recording what runs are served. No read waits for it, and what a busy store cannot take yet is kept in a file."""

import atexit
import logging
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import msgspec

from wellkept.memory.core import Session
from wellkept.memory.core.identity import Caller
from wellkept.memory.history.exposure import KEPT_FOR
from wellkept.model.errors import Unavailable, WellkeptError
from wellkept.model.nouns import Run
from wellkept.model.results import Entry
from wellkept.model.times import now
from wellkept.store import exposures, runs, usage
from wellkept.store.db import locks
from wellkept.store.db.database import Collision, Database, Transaction
from wellkept.system.files import write_atomically

FLUSH_AFTER = 0.5
READ_PATIENCE = 2.0
"""Seconds that a read which lists exposure waits to have the latest written."""
_LOCK = ":exposure"

_Served = dict[Caller, dict[tuple[str, int], datetime]]
_Batch = list[tuple[Caller, list[tuple[tuple[str, int], datetime]]]]

log = logging.getLogger("wellkept")


class Recorder:
    """Gathers what reads serve to runs, and writes it in one batch soon after.

    A batch that cannot be written goes to a file in `spool`, with ids but no text, for the next flush of any process.
    """

    def __init__(self, database: Database, spool: Path, session_of: Callable[[Transaction, Caller], Session]) -> None:
        self._database = database
        self._spool = spool
        self._session_of = session_of
        self._waiting: _Served = {}
        self._timer: threading.Timer | None = None
        self._buffering, self._writing = threading.Lock(), threading.Lock()

    def record(self, caller: Caller, served: Iterable[Entry]) -> None:
        """Buffer the fact that the caller's run was served these revisions just now."""
        at = now()
        with self._buffering:
            self._waiting[caller] = {(it.id, it.revision): at for it in served} | self._waiting.get(caller, {})
            if self._timer is None:
                self._timer = threading.Timer(FLUSH_AFTER, self.flush)
                self._timer.daemon = True
                self._timer.start()
                atexit.register(self.flush)

    def flush(self, patience: float = locks.MOMENT) -> None:
        """Write what has gathered, and what is in the spool, if the lock can be had within so many seconds."""
        if not self._writing.acquire(timeout=patience):
            self._keep(self._take(), patience)
            return
        try:
            batch, spooled = self._take(), list(self._spool.glob("*.json"))
            if not (batch or spooled):
                return
            try:
                with (
                    locks.waiting_at_most(patience),
                    self._database.transaction(write=True, locks=[_LOCK], background=True) as db,
                ):
                    exposures.prune(db, now() - KEPT_FOR)
                    for each in [*map(_read, spooled), batch]:
                        self._store(db, each)
            except (Unavailable, Collision):
                self._keep(batch, patience)
                return
            for file in spooled:
                file.unlink(missing_ok=True)
        finally:
            self._writing.release()

    def _store(self, db: Transaction, batch: _Batch) -> None:
        for caller, served in batch:
            # A conversation that only reads gets its run here. Its caller may have been removed meanwhile.
            with suppress(WellkeptError), db.savepoint():
                exposures.add(db, run := self._run_of(db, caller, served[0][1]), dict(served))
                usage.mark_used(db, run)

    def _run_of(self, db: Transaction, caller: Caller, at: datetime) -> Run:
        """Return the caller's run or, outside any, one for the day."""
        session = self._session_of(db, caller)
        # A read must not store a user, so what an unknown one is served counts as the application's.
        if session.run is None and session.actor.user_space and not session.home.id:
            session = self._session_of(db, caller := replace(caller, end_user=None, run=None))
        if session.run or caller.run:
            return session.writing_run()
        actor, home = session.actor, session.home.name
        key = f"context {at:%Y-%m-%d} {actor.principal.id} {session.home.id}"
        found = [it for it in runs.with_key(db, key) if it.launcher == actor.launcher.name]
        return found[0] if found else runs.add(db, actor, home, label="context", key=key)

    def _keep(self, batch: _Batch, patience: float) -> None:
        if patience > locks.MOMENT:
            log.warning("The store is busy, so the latest reads by runs are not listed yet.")
        try:
            if batch:
                write_atomically(self._spool / f"{os.urandom(8).hex()}.json", msgspec.json.encode(batch), mode=0o600)
        except OSError as error:
            log.warning("`exposure` will not list what was just read: %s cannot be written (%s).", self._spool, error)

    def _take(self) -> _Batch:
        with self._buffering:
            waiting, self._waiting = self._waiting, {}
            if self._timer:
                self._timer.cancel()
                self._timer = None
                atexit.unregister(self.flush)
        return [(caller, list(served.items())) for caller, served in waiting.items()]


def _read(file: Path) -> _Batch:
    try:
        return msgspec.json.decode(file.read_bytes(), type=_Batch)
    except FileNotFoundError:  # Another process has just written it.
        return []
    except msgspec.DecodeError:
        log.warning("`exposure` will not list the reads in %s, which is damaged.", file)
        return []
