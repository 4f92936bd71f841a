"""The ordered record of what happened. It holds ids and names of spaces and principals, never a note's text."""

from dataclasses import dataclass
from typing import NamedTuple

from wellkept.model.content import ChangeKind
from wellkept.model.handles import handle
from wellkept.model.names import ROOT
from wellkept.model.nouns import Principal, Run
from wellkept.model.results import Event, Page, paged
from wellkept.model.times import now
from wellkept.store import principals
from wellkept.store.db.database import Transaction, starts_with
from wellkept.store.db.rows import row_reader
from wellkept.store.listing import LIVE
from wellkept.store.revisions import FIRST_TITLE, RevisionFilter
from wellkept.store.spaces import FEW, SpaceFilter

ERASURES = "action IN ('erase', 'space.delete', 'user.forget')"
"""SQL for the events that erase text, word for word as in the partial index that serves it."""
_UNINDEXED_SPACE = "e.space || ''"
_OF_RUN = """(e.run_id = :run OR (e.run_id, e.note, e.revision) IN (
    SELECT v.push_run_id, n.uuid, v.number FROM revisions v JOIN notes n ON n.id = v.note_id
    WHERE v.run_id = :run AND v.push_run_id IS NOT NULL
))"""
"""SQL that an event is a run's own, or is the arrival of one of its revisions in a push."""
_read_event = row_reader(Event)


class Subtree(NamedTuple):
    """SQL about a subtree: that a space `z` is in it, that one which is in it is `owned`, and what is seen there."""

    spaces: SpaceFilter
    owned: str
    revisions: RevisionFilter
    few: list[str] | None
    """Names among which are all of its spaces, unless those are many."""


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
    """Record an event, and return its number, which the commit may yet change. `note` is the note's UUID."""
    seq = db.insert(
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
    db.events.append(seq)
    return seq


def any_since(db: Transaction, seq: int, spaces: list[str]) -> bool:
    """Whether an event after `seq` is in these spaces, or is anywhere and about no note, and so may change a view."""
    sql = "SELECT 1 FROM events WHERE seq > :seq AND (note IS NULL OR space IN :spaces) LIMIT 1"
    return db.one(sql, seq=seq, spaces=spaces) is not None


def notes_since(db: Transaction, seq: int, space: str, limit: int) -> list[str | None]:
    """Return the note's UUID of each of a space's first events after `seq`, or None for one about no note."""
    sql = "SELECT note FROM events WHERE space = :space AND seq > :seq ORDER BY seq LIMIT :limit"
    return db.column(sql, seq=seq, space=space, limit=limit)


def was_deleted(db: Transaction, space: str) -> bool:
    """Whether a space of this name has ever been deleted or pruned."""
    sql = "SELECT 1 FROM events WHERE space = :space AND action IN ('space.delete', 'space.prune') LIMIT 1"
    return db.one(sql, space=space) is not None


def touched_since(db: Transaction, after: int, through: int) -> list[tuple[str, str]]:
    """Return the spaces of the events in a range, each with the name of anyone whose access changed, or else ""."""
    sql = """SELECT DISTINCT space,
        CASE WHEN action IN ('member.add', 'member.remove', 'token.revoke') THEN detail ELSE '' END
    FROM events WHERE seq > :after AND seq <= :through"""
    return [(space, detail.partition(" ")[0]) for space, detail in db.all(sql, after=after, through=through)]


def last_erasure(db: Transaction) -> int:
    """Return the number of the last event that erased a note, a space or a user, or 0."""
    return db.number(f"SELECT max(seq) FROM events WHERE {ERASURES}")


def newest(
    db: Transaction, top: str, owned: SpaceFilter, limit: int, cursor: str | None, **equal: object
) -> Page[Event]:
    """Return a page of events at or below `top`, newest first, with any given `note`, `run`, `action` or `principal`.

    Spaces that have been deleted count too. Of those whose names start with `@`, only the `owned` ones do.
    """
    tests = {
        "note": "e.note = :note",
        "run": _OF_RUN,
        "action": "e.action = :action",
        "principal": "p.name = :principal",
    }
    conditions = [tests[name] for name, value in equal.items() if value is not None]
    if cursor:
        conditions.append("e.seq < :before")
    few = None if top == ROOT else _few_below(db, top)
    if top != ROOT:  # With `|| ''` the planner goes back through the events, and does not sort all of these spaces'.
        many = f"(e.space || '' = :top OR {starts_with(_UNINDEXED_SPACE, 'top')})"
        conditions.append(many if few is None else "e.space IN :spaces")
    is_owned = f"(SELECT {owned.condition} FROM spaces z WHERE z.name = e.space)"
    conditions.append(f"(substr(e.space, 1, 1) <> '@' OR {is_owned})")
    parameters = {"top": top, "spaces": [top, *(few or ())], "before": int(cursor or 0), **owned.parameters, **equal}
    found = _select(db, f"{' AND '.join(conditions)} ORDER BY e.seq DESC", limit + 1, **parameters)
    return paged(((event.seq, event) for event in found), limit)


def seen_after(db: Transaction, after: int, subtree: Subtree, limit: int) -> list[Event]:
    """Return the events after a number, oldest first: all of those in the owned spaces of a subtree.

    In the others: those that put a revision live or are about a visible one, erasures, undos and changes to the
    space.
    """
    spaces, owned, visible, few = subtree
    condition = f"""e.seq > :after {"" if few is None else "AND e.space IN :few"} AND (
        SELECT TRUE FROM spaces z WHERE z.name = e.space AND {spaces.condition}
        AND ({owned} OR e.action IN ('erase', 'undo', 'space.create', 'space.set', 'space.move') OR EXISTS (
            SELECT 1 FROM notes n JOIN revisions v ON v.note_id = n.id WHERE n.uuid = e.note AND v.number = e.revision
            AND (v.published = e.seq OR ({visible.check}))
        ))
    ) ORDER BY e.seq"""
    return _select(db, condition, limit, after=after, few=few, **{**spaces.parameters, **visible.parameters})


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


def _few_below(db: Transaction, top: str) -> list[str] | None:
    """Return the names below a space that any event has, or None if they are many. It steps from name to name."""
    following = "SELECT min(space) FROM events WHERE space > {} AND space < :top || '0'"
    sql = f"""WITH RECURSIVE found(name, number) AS (
        SELECT ({following.format(":top || '/'")}), 1 UNION ALL
        SELECT ({following.format("name")}), number + 1 FROM found WHERE name IS NOT NULL AND number <= {FEW}
    ) SELECT name FROM found WHERE name IS NOT NULL"""
    return found if len(found := db.column(sql, top=top)) <= FEW else None


def _select(db: Transaction, condition: str, limit: int, **parameters: object) -> list[Event]:
    sql = f"""SELECT e.seq, e.at, e.action, p.name, r.uuid, e.space, e.note, e.revision, e.detail, m.name
    FROM events e JOIN principals p ON p.id = e.principal_id LEFT JOIN runs r ON r.id = e.run_id
    LEFT JOIN principals m ON m.id = e.token_maker_id
    WHERE {condition} LIMIT :limit"""
    rows = db.all(sql, limit=limit, **parameters)
    return [_read_event(row) for row in rows]
