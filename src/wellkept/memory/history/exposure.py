"""Exposure: recording which runs were served which revisions, and tracing what they went on to write."""

import atexit
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta

from wellkept.memory.access import visibility
from wellkept.memory.core import PageSize, Session, reads
from wellkept.memory.core.identity import Caller
from wellkept.memory.notes import addresses
from wellkept.model.errors import Unavailable, WellkeptError
from wellkept.model.nouns import Role, Run, Space
from wellkept.model.results import Entry, Exposure
from wellkept.model.times import now
from wellkept.store import exposures
from wellkept.store.db.database import Database, Transaction
from wellkept.store.revisions import RevisionFilter

MAX_IN_PREVIEW = 100
KEPT_FOR = timedelta(days=90)
FLUSH_AFTER = 0.5
MAX_BUFFERED = 100_000

_Served = dict[Caller, dict[tuple[str, int], datetime]]


@reads("exposure", "path limit", route="GET /exposure/{path}", reads_exposure=True)
def exposure(session: Session, path: str, *, limit: PageSize = 1000) -> list[Exposure]:
    """List the runs that were served a note in the last 90 days, newest first, with what they wrote afterwards."""
    for space, note in addresses.matches(session, path):
        visibility.require_open(session, Role.READER, space, "trace a note")
        if note.current:
            return exposures.of_note(session.db, note, _visible(session, [space]), now() - KEPT_FOR, limit)
    raise addresses.missing(session, path)


def to_changes_of(session: Session, run: Run, spaces: list[Space]) -> tuple[Exposure, ...]:
    """Return up to `MAX_IN_PREVIEW` recent exposures of other runs to the visible revisions a run wrote or accepted."""
    return tuple(exposures.to_work_of(session.db, run, _visible(session, spaces), now() - KEPT_FOR, MAX_IN_PREVIEW))


def _visible(session: Session, spaces: list[Space]) -> RevisionFilter:
    around = visibility.subtree(session) if visibility.sees_history(session, session.home) else []
    return visibility.revisions_in(session, [*spaces, *around])


class Recorder:
    """Gathers what reads serve to runs, and writes it in one batch soon after, so that no read waits for that."""

    def __init__(self, database: Database, session_of: Callable[[Transaction, Caller], Session]) -> None:
        self._database = database
        self._session_of = session_of
        self._waiting: _Served = {}
        self._timer: threading.Timer | None = None
        self._buffering, self._writing = threading.Lock(), threading.Lock()

    def record(self, caller: Caller, served: Iterable[Entry]) -> None:
        """Buffer the fact that the caller's run was served these revisions just now."""
        at = now()
        self._add({caller: {(entry.id, entry.revision): at for entry in served}})

    def flush(self) -> None:
        """Write what has gathered, without waiting. If the store is unavailable, keep it, unless it is very large."""
        with self._writing:
            if waiting := self._take():
                try:
                    with self._database.transaction(write=True, best_effort=True) as db:
                        self._store(db, waiting)
                except Unavailable:
                    if sum(map(len, waiting.values())) < MAX_BUFFERED:
                        self._add(waiting)

    def close(self) -> None:
        """Flush, and drop whatever could not be written."""
        self.flush()
        self._take()

    def _store(self, db: Transaction, waiting: _Served) -> None:
        exposures.prune(db, now() - KEPT_FOR)
        for caller, served in waiting.items():
            # A conversation that only reads gets its run here. Its caller may have been removed meanwhile.
            with suppress(WellkeptError), db.savepoint():
                exposures.add(db, self._session_of(db, caller).writing_run(), served)

    def _add(self, more: _Served) -> None:
        with self._buffering:
            for caller, served in more.items():
                self._waiting[caller] = served | self._waiting.get(caller, {})
            if self._timer is None:
                self._timer = threading.Timer(FLUSH_AFTER, self.flush)
                self._timer.daemon = True
                self._timer.start()
                atexit.register(self.close)

    def _take(self) -> _Served:
        with self._buffering:
            waiting, self._waiting = self._waiting, {}
            if self._timer:
                self._timer.cancel()
                self._timer = None
                atexit.unregister(self.close)
        return waiting
