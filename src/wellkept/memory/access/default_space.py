"""The space of a caller who names none, and has no folder that could stand for one."""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.access import visibility
from wellkept.memory.core.identity import Caller, identify
from wellkept.model import names
from wellkept.store import spaces
from wellkept.store.db.database import Database


def candidates(database: Database, caller: Caller) -> Sequence[str]:
    """Return the spaces that a caller may mean: their run's, their one grant's, or every shared one they can read."""
    with database.transaction() as db:
        actor, run = identify(db, replace(caller, agent=None, run=None))
        if run:
            return [run.space]
        if len(actor.grants) == 1 and names.ROOT not in actor.grants:
            return list(actor.grants)
        return spaces.names_of(db, visibility.readable(actor).narrowed(spaces.SHARED))
