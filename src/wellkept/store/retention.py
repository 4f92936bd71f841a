"""Which spaces have messages that are past their age, and whether the database's files have been cleared of them."""

from dataclasses import dataclass
from datetime import datetime

from wellkept.model.names import ROOT
from wellkept.model.nouns import Space
from wellkept.model.times import now
from wellkept.store import events
from wellkept.store.db.database import Transaction, moment, starts_with
from wellkept.store.db.rows import row_reader

_IS_MESSAGE = "substr(path, 1, 5) = 'chat/'"
_SAID_AT = "(CASE WHEN said_at < created_at THEN said_at ELSE created_at END)"
"""Both are word for word as in the index that serves them."""


@dataclass(frozen=True, slots=True)
class State:
    """The last event that has been followed, and how many erasures the files may still hold."""

    through: int
    unscrubbed: int
    scrubbed_at: datetime


_read_state = row_reader(State)


def state(db: Transaction) -> State | None:
    """Return how far retention has got, or None if no space has ever asked for it."""
    row = db.one("SELECT through, unscrubbed, scrubbed_at FROM retention")
    return _read_state(row) if row else None


def start(db: Transaction, top: Space) -> None:
    """Have the messages at and below a space looked at, as after a change to how long they last."""
    if state(db) is None:
        db.add("retention", through=events.last_seq(db), unscrubbed=0, scrubbed_at=0)
    _make_due(db, "TRUE" if top.name == ROOT else f"(name = :top OR {starts_with('name', 'top')})", top=top.name)


def follow(db: Transaction, after: int, through: int) -> None:
    """Have the messages looked at of each space whose notes changed in a range of events."""
    changed = "SELECT space FROM events WHERE seq > :after AND seq <= :through AND revision IS NOT NULL"
    _make_due(db, f"name IN ({changed})", after=after, through=through)
    db.execute("UPDATE retention SET through = :through WHERE through < :through", through=through)


def due(db: Transaction, limit: int) -> list[str]:
    """Return the names of the spaces that it is time to look at, the longest due first."""
    sql = """SELECT (SELECT name FROM spaces WHERE id = space_id) FROM retention_due
    WHERE due_at <= :now ORDER BY due_at LIMIT :limit"""
    return db.column(sql, now=now(), limit=limit)


def look_again(db: Transaction, space: Space, at: datetime | None) -> None:
    """Say when a space is next due. With None, it is not until it changes."""
    if at:
        db.execute("UPDATE retention_due SET due_at = :at WHERE space_id = :space", space=space.id, at=at)
    else:
        db.execute("DELETE FROM retention_due WHERE space_id = :space", space=space.id)


def oldest(db: Transaction, space: Space, limit: int) -> dict[int, datetime]:
    """Return, by row id, when each of a space's oldest messages was said. Held and deleted ones count."""
    sql = f"""SELECT note_id, {_SAID_AT} FROM revisions WHERE space_id = :space AND {_IS_MESSAGE}
    AND (SELECT section FROM notes WHERE id = note_id) = 'chat' ORDER BY {_SAID_AT}, id LIMIT :limit"""
    return {note: moment(at) or now() for note, at in reversed(db.all(sql, space=space.id, limit=limit))}


def count_erasure(db: Transaction) -> None:
    db.execute("UPDATE retention SET unscrubbed = unscrubbed + 1")


def begin_scrub(db: Transaction, seen: State) -> bool:
    """Record that a scrub begins now, and return whether no other process has begun one since the state was `seen`."""
    sql = "UPDATE retention SET scrubbed_at = :now WHERE scrubbed_at = :seen RETURNING 1"
    return db.one(sql, now=now(), seen=seen.scrubbed_at) is not None


def end_scrub(db: Transaction, seen: State) -> None:
    db.execute("UPDATE retention SET unscrubbed = unscrubbed - :seen", seen=seen.unscrubbed)


def _make_due(db: Transaction, condition: str, **parameters: object) -> None:
    sql = f"""INSERT INTO retention_due SELECT id, :now FROM spaces WHERE {condition}
    AND EXISTS (SELECT 1 FROM revisions WHERE space_id = spaces.id AND {_IS_MESSAGE})
    ON CONFLICT (space_id) DO UPDATE SET due_at = excluded.due_at WHERE retention_due.due_at > excluded.due_at"""
    db.execute(sql, now=now(), **parameters)
