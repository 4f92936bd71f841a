"""The space of a caller who names none, and has no folder that could stand for one."""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.core.identity import Caller, identify
from wellkept.model import names
from wellkept.model.nouns import Role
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
        shared = (it for it in spaces.below(db, names.ROOT, but="conversation") if not names.holder_of(it.name))
        return [it.name for it in shared if actor.role(it) >= Role.READER]
