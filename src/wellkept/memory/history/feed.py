"""Following a store as it changes. Events are numbered in commit order, so a reader who keeps its place misses none."""

from typing import NamedTuple

from wellkept.memory.access import visibility
from wellkept.memory.core import PageSize, Position, Session, reads
from wellkept.model import names
from wellkept.model.nouns import Role
from wellkept.model.results import Changes
from wellkept.store import events
from wellkept.store.db.database import Database

PAGE = 500


class Followed(NamedTuple):
    """A page of changes, the store's `last` event, and the topics under which any that come later will fall."""

    changes: Changes
    last: int
    topics: frozenset[str]


@reads("changes", "after limit", route="GET /changes")
def changes(session: Session, after: Position | None = None, *, limit: PageSize = PAGE) -> Changes:
    """List the events after a number that you may see, here, below and in view, oldest first, with no note text.

    Pass `cursor` as the next `after`. With no `after`, it only says where to start from.
    """
    return _changes(session, after, events.last_seq(session.db), limit)


def follow(session: Session, after: Position | None) -> Followed:
    """Return `changes`, with the topics under which the caller's next ones will fall."""
    last, home, actor = events.last_seq(session.db), session.home.name, session.actor
    # Whether or not they exist and are open now, since the event that opens one is in that space or above it.
    around = [*names.lineage(home)[:-1], *visibility.beside(session)]
    people = [actor.principal.name, actor.launcher.name]
    topics = {f"below {home}", *(f"in {it}" for it in around), *(f"of {it}" for it in people)}
    return Followed(_changes(session, after, last, PAGE), last, frozenset(topics))


def topics_since(database: Database, after: int) -> tuple[int, set[str]]:
    """Return the number of the store's last event, and the topics of those after a number, whoever may see them.

    A topic is `in SPACE`, `below SPACE` for that space and all under it, or `of PRINCIPAL` for a change of access.
    """
    with database.transaction() as db:
        last = events.last_seq(db)
        touched = events.touched_since(db, after, last) if last > after else []
    topics = set()
    for space, principal in touched:
        # Past conversations are in no subtree but their own.
        above = [space] if names.is_past(space) else names.lineage(space)
        topics |= {f"in {space}", f"of {principal}", *(f"below {it}" for it in above)}
    return last, topics


def newest(database: Database) -> int:
    """Return the number of the store's last event."""
    with database.transaction() as db:
        return events.last_seq(db)


def _changes(session: Session, after: int | None, last: int, limit: int) -> Changes:
    visibility.require_open(session, Role.READER, session.home, "read history")
    if after is None or after >= last:
        return Changes(items=(), cursor=last)
    in_view = () if session.actor.user_space else visibility.view(session)
    found = events.seen_after(session.db, after, visibility.subtree(session, in_view), limit)
    return Changes(items=tuple(found), cursor=found[-1].seq if len(found) == limit else last)
