"""Removing the spaces that were made for one run's conversation, once nothing has used them for a while."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from wellkept.memory.core.identity import principal_named
from wellkept.memory.upkeep.steps import settle_each
from wellkept.model import names
from wellkept.model.errors import Unavailable
from wellkept.model.nouns import Space
from wellkept.model.policy import CONVERSATION_DAYS, PRESETS
from wellkept.model.times import now
from wellkept.store import events, folders, runs, spaces, usage
from wellkept.store.db.database import Database, Transaction
from wellkept.system import background

MAX_REVISIONS = 1000
"""A space with more is kept: it is no passing conversation, and removing it would hold up other writers."""
STEP = 20
"""Spaces that one step looks at, at most."""
STEP_TIME = 0.05
"""Seconds after which a step starts on no further space, since other writers wait for it."""
INTERVAL, PAUSE = 600, 0.2
"""Seconds between looks for spaces that are due, and between a server's steps while some are."""
_NEVER = timedelta(days=100_000)


class Pruner:
    """Takes a step whenever it is asked to and some space is due. Any number can work on one store."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._next_look = 0.0
        self._has_thread = False

    def after_write(self) -> None:
        """Take a step, unless a thread does that."""
        if not self._has_thread:
            self._step()

    @contextmanager
    def in_background(self) -> Iterator[None]:
        """Take the steps in a thread until the block ends, so that they need no write and delay no request."""

        def work(stopping: threading.Event) -> None:
            while not stopping.wait(PAUSE):
                self._step()

        self._has_thread = True
        try:
            with background.running("pruning", work):
                yield
        finally:
            self._has_thread = False

    def _step(self) -> None:
        if time.monotonic() < self._next_look:
            return
        with suppress(Unavailable):  # The store is away. What is due stays due.
            if not step(self._database):
                self._next_look = time.monotonic() + INTERVAL


def step(database: Database) -> bool:
    """Look at the next spaces that are due: remove each, or say when to look again. Return whether any was due."""
    with database.transaction() as db:
        due = usage.due(db, STEP)
    settle_each(database, due, _settle, STEP_TIME)
    return bool(due)


def _settle(db: Transaction, space: Space) -> None:
    """Remove a space if its days are up and nothing speaks for it."""
    if not space.origin:  # Its name has been given to another since.
        return
    nearest_first = sorted(spaces.named(db, names.lineage(space.name)), key=lambda it: -len(it.name.strip("/")))
    policies = [it.policy for it in nearest_first]
    days = next((it.conversation_days for it in policies if it.conversation_days is not None), CONVERSATION_DAYS)
    lasts, used_at = timedelta(days) if days else _NEVER, usage.last_use(db, space)
    if used_at + lasts <= now():
        # Memory that is off never deletes, and nobody could have used the space meanwhile.
        is_off = next((it.memory for it in policies if it.memory is not None), True) is False
        size = usage.revisions_in(db, space, MAX_REVISIONS + 1)
        if is_off or size > MAX_REVISIONS or space.policy != PRESETS["conversation"] or usage.is_cared_for(db, space):
            used_at = now()
        else:
            (run,) = runs.with_id(db, space.origin.run)
            notes = folders.notes_by_space(db, [space.id]).get(space.id, 0)
            detail = f"notes={notes} last_used={used_at:%Y-%m-%d} conversation_days={days}"
            spaces.remove(db, space)
            events.add(db, "space.prune", principal_named(db, run.principal), run, space.name, None, None, detail)
            return
    usage.look_again(db, space, used_at, used_at + lasts)
