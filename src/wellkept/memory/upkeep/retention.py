"""Erasing the messages that are older than their space's `message_days`.

Only a space whose notes have changed, or whose oldest message has come of age, is looked at. Clearing a SQLite store's
files means writing all of it anew, so that is done once a day at most.
"""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from wellkept.memory.core.identity import agent_named
from wellkept.memory.upkeep.steps import settle_each
from wellkept.model import names
from wellkept.model.errors import Unavailable
from wellkept.model.nouns import Space
from wellkept.model.policy import message_days
from wellkept.model.times import now
from wellkept.store import events, notes, retention, spaces, threads
from wellkept.store.db import locks
from wellkept.store.db.database import Collision, Database, Transaction
from wellkept.system import background

AGENT = "retention"
INTERVAL, SCRUB_INTERVAL = timedelta(minutes=1), timedelta(days=1)
SPACES, MESSAGES, EVENTS = 200, 50, 20_000
"""The most that a step takes at a time: spaces that are due, one space's messages, and new events."""
STEP_TIME, PAUSE = 0.05, 0.1
"""Seconds after which a step starts on no further space, since writers wait for it, and between a server's steps."""
REQUEST_TIME = 0.25
"""Seconds after which a request with no server behind it starts no further step."""

_LOCK = ":retention"
_log = logging.getLogger("wellkept")


class Retention:
    """Takes steps when it is asked to and something is due. Any number can work on one store."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._next_look: datetime | None = None
        self._has_thread = False
        self._may_scrub = False

    def look_soon(self) -> None:
        """Do not wait for the next look, since a policy may have changed."""
        self._next_look = None

    def before_request(self) -> None:
        """Erase what is overdue so that it is not served, unless a thread does that."""
        until = time.monotonic() + REQUEST_TIME
        with suppress(Unavailable):  # A store that cannot be written can still be read. What is due stays due.
            while not self._has_thread and self._step() and time.monotonic() < until:
                pass

    def after_write(self) -> None:
        """As `before_request`, and then clear the files if it is time to. A read never waits for that."""
        if not self._has_thread:
            self.before_request()
            self._scrub()

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Do it all in a thread until the block ends, so that it needs no request and delays none."""

        def work(stopping: threading.Event) -> None:
            while not stopping.wait(PAUSE):
                try:
                    if not self._step():
                        self._scrub()
                except Exception:
                    _log.exception("Messages that are past their age could not be erased. It is tried in a minute.")

        self._has_thread = True
        try:
            with background.running(AGENT, work):
                yield
        finally:
            self._has_thread = False

    def _step(self) -> bool:
        """Take a step if it is time to look, and return whether there may be more to do."""
        if self._next_look and now() < self._next_look:
            return False
        self._next_look, self._may_scrub = now() + INTERVAL, False
        with self._database.transaction() as db:
            if (state := retention.state(db)) is None:
                return False
            last = events.last_seq(db)
        if state.through < (through := min(last, state.through + EVENTS)):
            with (
                suppress(locks.Busy, Collision),  # The next look follows them.
                locks.waiting_at_most(0),
                self._database.transaction(write=True, locks=[_LOCK], background=True) as db,
            ):
                retention.follow(db, state.through, through)
        if has_more := not _settle_some(self._database) or through < last:
            self.look_soon()
        self._may_scrub = not has_more
        return has_more

    def _scrub(self) -> None:
        """Clear the database's files once after a look, if that has ended and they are due."""
        if not self._may_scrub:
            return
        self._may_scrub = False
        try:
            _scrub_if_due(self._database)
        except Unavailable:
            _log.warning("The store's files may still hold messages that are past their age. It is tried in a day.")


def _scrub_if_due(database: Database) -> None:
    with database.transaction() as db:
        state = retention.state(db)
    if not (state and state.unscrubbed and state.scrubbed_at + SCRUB_INTERVAL <= now()):
        return
    with database.transaction(write=True, locks=[_LOCK]) as db:
        if not retention.begin_scrub(db, state):
            return
    database.scrub()
    with database.transaction(write=True, locks=[_LOCK]) as db:
        retention.end_scrub(db, state)


def _settle_some(database: Database) -> bool:
    """Settle the spaces that are due until the step's time is up. Return whether none is left."""
    with database.transaction() as db:
        due = retention.due(db, SPACES)
    return sum(settle_each(database, due, _settle, STEP_TIME)) == len(due) < SPACES


def _settle(db: Transaction, space: Space) -> bool:
    """Erase some of a space's overdue messages, and say when to look again. Return whether that was all of them."""
    above = {it.name: it.policy for it in spaces.named(db, names.lineage(space.name))}
    # Past conversations have a limit of their own.
    days = (
        0 if names.is_past(space.name) else message_days(above[it] for it in names.lineage(space.name) if it in above)
    )
    oldest = retention.oldest(db, space, MESSAGES) if days else {}
    if overdue := [notes.get(db, id) for id in sorted(oldest) if oldest[id] <= now() - timedelta(days)]:
        from wellkept.memory.history import erase  # Every command loads this module, and few erase.

        agent = agent_named(db, AGENT)
        threads.mark_erased(db, space, overdue)
        erase.remove_quotes(db, space, overdue)
        for note in overdue:
            detail = f"revisions={erase.remove(db, space, note)} message_days={days}"
            events.add(db, "erase", agent, None, space.name, note.uuid, None, detail)
        retention.count_erasure(db)
        oldest = retention.oldest(db, space, 1)
    due_at = min(oldest.values()) + timedelta(days) if oldest else None
    retention.look_again(db, space, due_at and max(due_at, now()))
    return due_at is None or due_at > now()
