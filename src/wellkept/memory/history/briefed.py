"""What a server can tell of who has had the brief. Serving it starts a run, so the runs are the record."""

from datetime import timedelta

from wellkept.memory.core.identity import Caller, identify
from wellkept.model import names
from wellkept.model.times import now
from wellkept.store import former_names, hook_runs
from wellkept.store.db.database import Database

HOOKS_COUNT_FOR = timedelta(days=7)


def has_started(database: Database, caller: Caller) -> bool:
    """Whether the caller's run exists, as it does once it has been served a note or has written one."""
    with database.transaction() as db:
        return identify(db, caller)[1] is not None


def uses_hooks(database: Database, caller: Caller, prefix: str) -> bool:
    """Whether hooks whose runs' keys have this prefix have lately served the caller's person in the caller's space."""
    with database.transaction() as db:
        launcher, space = identify(db, caller)[0].launcher, names.space_name(caller.space or caller.project or "")
        return hook_runs.exist(db, prefix, launcher, former_names.follow(db, space), now() - HOOKS_COUNT_FOR)
