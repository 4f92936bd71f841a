"""The ordered record of what happened. It holds ids and names of spaces and principals, never a note's text."""

from dataclasses import dataclass

from wellkept.model.content import ChangeKind
from wellkept.model.handles import handle
from wellkept.model.nouns import Principal, Run, Space
from wellkept.model.results import Event, Page, paged
from wellkept.model.times import now
from wellkept.store import principals
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader
from wellkept.store.listing import LIVE
from wellkept.store.revisions import FIRST_TITLE, RevisionFilter

_ERASURES = "action IN ('erase', 'space.delete')"
"""SQL for the events that erase text, word for word as in the partial index that serves it."""
_read_event = row_reader(Event)


def add(
    db: Transaction,
    action: str,
    principal: Principal,
    run: Run | None,
    space: str,
    note: str | None,
    revision: int | None,
    detail: str,
    token_maker: str | None = None,
) -> int:
    """Record an event, and return its sequence number. `note` is the note's UUID."""
    return db.insert(
        "events",
        returning="seq",
        at=now(),
        action=action,
        principal_id=principal.id,
        run_id=run and run.id,
        space=space,
        note=note,
        revision=revision,
        detail=detail,
        token_maker_id=principals.id_of(db, token_maker),
    )


def any_since(db: Transaction, seq: int, spaces: list[str]) -> bool:
    """Whether an event after `seq` is in these spaces, or is anywhere and about no note, and so may change a view."""
    sql = "SELECT 1 FROM events WHERE seq > :seq AND (note IS NULL OR space IN :spaces) LIMIT 1"
    return db.one(sql, seq=seq, spaces=spaces) is not None


def notes_since(db: Transaction, seq: int, space: str, limit: int) -> list[str | None]:
    """Return the note's UUID of each of a space's first events after `seq`, or None for one about no note."""
    sql = "SELECT note FROM events WHERE space = :space AND seq > :seq ORDER BY seq LIMIT :limit"
    return db.column(sql, seq=seq, space=space, limit=limit)


def deleted_spaces(db: Transaction) -> list[str]:
    """Return the names of the spaces that have been deleted, whose events remain."""
    return sorted({*db.column(f"SELECT space FROM events WHERE {_ERASURES} AND action <> 'erase'")})


def last_erasure(db: Transaction) -> int:
    """Return the number of the last event that erased a note or deleted a space, or 0."""
    return db.number(f"SELECT max(seq) FROM events WHERE {_ERASURES}")


def newest(db: Transaction, spaces: list[str], limit: int, cursor: str | None, **equal: object) -> Page[Event]:
    """Return a page of events, newest first, narrowed by any `note`, `run`, `action` or `principal` that is given."""
    columns = {"note": "e.note", "run": "e.run_id", "action": "e.action", "principal": "p.name"}
    conditions = [f"{columns[name]} = :{name}" for name, value in equal.items() if value is not None]
    if cursor:
        conditions.append("e.seq < :before")
    condition = " AND ".join(["e.space IN :spaces", *conditions])
    found = _select(db, f"{condition} ORDER BY e.seq DESC", limit + 1, spaces=spaces, before=int(cursor or 0), **equal)
    return paged(((event.seq, event) for event in found), limit)


def seen_after(
    db: Transaction, after: int, spaces: list[Space], owned: list[str], visible: RevisionFilter, limit: int
) -> list[Event]:
    """Return the events after a number, oldest first: all of those in `owned` spaces.

    In the others: those that put a revision live or are about a `visible` one, erasures, undos and changes to the
    space.
    """
    condition = f"""e.seq > :after AND e.space IN :spaces AND (
        e.space IN :owned OR e.action IN ('erase', 'undo', 'space.create', 'space.set') OR EXISTS (
            SELECT 1 FROM notes n JOIN revisions v ON v.note_id = n.id WHERE n.uuid = e.note AND v.number = e.revision
            AND (v.published = e.seq OR ({visible.condition}))
        )) ORDER BY e.seq"""
    names = [space.name for space in spaces]
    return _select(db, condition, limit, after=after, spaces=names, owned=owned, **visible.parameters)


@dataclass(frozen=True, slots=True)
class Published:
    """A change that went live: `reviewed` if a reviewer accepted it, and `undone` if an undo made it."""

    id: str
    space: str
    path: str
    title: str
    handle: str
    change: ChangeKind
    reviewed: bool
    undone: bool
    replaced_by: str | None


def last_seq(db: Transaction) -> int:
    """Return the number of the newest event, or 0."""
    return db.number("SELECT max(seq) FROM events")


def published_since(
    db: Transaction, cursor: int, spaces: list[str], *, except_by: Run | None, limit: int
) -> tuple[list[Published], int]:
    """Return the last change to each note after the event `cursor`, and how many notes changed in all.

    The unreviewed changes of the run `except_by` are left out. Notes that it has been served come first, then knowledge
    and soul notes, then the newest. It is read from published revisions, so nothing held or erased is in it.
    """
    sql = f"""SELECT count(*) OVER (), e.space, e.note, v.path, v.title, {FIRST_TITLE}, v.change,
        e.action IN ('confirm', 'promote'),
        e.run_id IN (SELECT run_id FROM events WHERE seq > :cursor AND action = 'undo'),
        CASE WHEN v.change = 'delete' THEN v.link END
    FROM (
        SELECT max(e.seq) AS seq, n.id, n.section FROM events e JOIN notes n ON n.uuid = e.note
        JOIN revisions v ON v.note_id = n.id AND v.number = e.revision AND v.published = e.seq
        WHERE e.seq > :cursor AND e.space IN :spaces AND (e.run_id <> :run OR e.action IN ('confirm', 'promote'))
        GROUP BY n.id, n.section
    ) latest JOIN events e ON e.seq = latest.seq
    JOIN revisions v ON v.note_id = latest.id AND v.number = e.revision
    ORDER BY EXISTS (SELECT 1 FROM exposures x WHERE x.note_id = latest.id AND x.run_id = :run) DESC,
        latest.section IN ('knowledge', 'soul') DESC, e.seq DESC LIMIT :limit"""
    rows = db.all(sql, cursor=cursor, spaces=spaces, run=except_by.id if except_by else 0, limit=limit)
    total = rows[0][0] if rows else 0
    found = []
    for _, space, id, path, title, first_title, change, reviewed, undone, link in rows:
        name = handle(id, path, title, first_title)
        found.append(Published(id, space, path, title, name, change, bool(reviewed), bool(undone), _handle(db, link)))
    return found, total


def _handle(db: Transaction, uuid: str | None) -> str | None:
    """Return the handle of the note with this UUID, or None unless it is live."""
    sql = f"SELECT n.uuid, v.path, v.title, {FIRST_TITLE} FROM {LIVE} WHERE n.uuid = :uuid AND n.live"
    return handle(*row) if uuid and (row := db.one(sql, uuid=uuid)) else None


def _select(db: Transaction, condition: str, limit: int, **parameters: object) -> list[Event]:
    sql = f"""SELECT e.seq, e.at, e.action, p.name, r.uuid, e.space, e.note, e.revision, e.detail, m.name
    FROM events e JOIN principals p ON p.id = e.principal_id LEFT JOIN runs r ON r.id = e.run_id
    LEFT JOIN principals m ON m.id = e.token_maker_id
    WHERE {condition} LIMIT :limit"""
    rows = db.all(sql, limit=limit, **parameters)
    return [_read_event(row) for row in rows]
