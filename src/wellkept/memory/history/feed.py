"""Following a store as it changes. Events are numbered in commit order, so a reader who keeps its place misses none."""

from wellkept.memory.access import visibility
from wellkept.memory.core import PageSize, Position, Session, reads
from wellkept.model.results import Changes
from wellkept.store import events
from wellkept.store.db.database import Database


@reads("changes", "after limit", route="GET /changes")
def changes(session: Session, after: Position | None = None, *, limit: PageSize = 500) -> Changes:
    """List the events after a number that you may see, here, below and in view, oldest first, with no note text.

    Pass `cursor` as the next `after`. With no `after`, it only says where to start from.
    """
    spaces = list(dict.fromkeys([*visibility.subtree(session), *visibility.view(session)]))
    last = events.last_seq(session.db)
    if after is None:
        return Changes(items=(), cursor=last)
    owned = visibility.audited(session, spaces)
    found = events.seen_after(session.db, after, spaces, owned, visibility.revisions_in(session, spaces), limit)
    return Changes(items=tuple(found), cursor=found[-1].seq if len(found) == limit else last)


def newest(database: Database) -> int:
    """Return the number of the store's last event."""
    with database.transaction() as db:
        return events.last_seq(db)
