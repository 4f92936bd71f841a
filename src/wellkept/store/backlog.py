"""The logged messages that wait for the operator's model, and the spaces that have some."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from wellkept.model.facts import MAX_FACT, MAX_MESSAGE, Reach
from wellkept.model.names import ROOT
from wellkept.model.nouns import Space
from wellkept.model.paths import fold
from wellkept.model.times import now
from wellkept.store.db.database import Transaction, moment, starts_with
from wellkept.store.db.rows import row_reader
from wellkept.store.listing import LIVE

QUIET, LONGEST_WAIT = timedelta(seconds=3), timedelta(seconds=30)
"""How long a space's messages wait for more. Each starts the first wait again, up to the second."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A space's place in the backlog."""

    due_at: datetime
    lease: str | None
    attempts: int


class Shown(NamedTuple):
    """A revision that the model is to see. Its `text` is empty if the note was deleted, or is too long."""

    note: int
    number: int
    path: str
    speaker: str
    launcher: str
    created_at: datetime
    size: int
    text: str


_read_entry = row_reader(Entry)
_SHOWN = f"""SELECT n.id, v.number, v.path, v.speaker, l.name, v.created_at, v.size,
    CASE WHEN v.size <= {MAX_MESSAGE} THEN v.body END
FROM {LIVE} JOIN runs r ON r.id = v.run_id JOIN principals l ON l.id = r.launcher_id"""


def reach(db: Transaction) -> Reach:
    return Reach(db.number("SELECT reach FROM capture_model"))


def set_reach(db: Transaction, new: Reach) -> None:
    db.execute("UPDATE capture_model SET reach = :reach, paused_until = 0", reach=int(new))


def calls_today(db: Transaction) -> int:
    return db.number("SELECT calls FROM capture_model WHERE day = :day", day=_today())


def hold(db: Transaction, daily_limit: int | None) -> str | None:
    """Return until when and why no call may be made, or None if one may."""
    if daily_limit and calls_today(db) >= daily_limit:
        return "until midnight UTC, because the daily limit of calls is reached"
    if (until := moment(db.number("SELECT paused_until FROM capture_model"))) and until > now():
        return f"until {until:%H:%M:%S} UTC, because the model's provider asked for a pause"
    return None


def count_call(db: Transaction, daily_limit: int | None) -> bool:
    """Count a call that is about to be made, and return whether it may be."""
    sql = """UPDATE capture_model SET calls = CASE WHEN day = :day THEN calls + 1 ELSE 1 END, day = :day
    WHERE paused_until <= :now AND (day <> :day OR calls < :most) RETURNING calls"""
    return db.one(sql, day=_today(), now=now(), most=daily_limit or 2**62) is not None


def pause(db: Transaction, until: datetime) -> None:
    db.execute("UPDATE capture_model SET paused_until = :until", until=until)


def mark_read(db: Transaction, notes: list[int]) -> None:
    db.execute("UPDATE notes SET unread = FALSE WHERE id IN :notes", notes=notes)


def add(db: Transaction, space: Space, paths: list[str]) -> None:
    """Have some messages read once their space goes quiet. One that is being read, or has failed, keeps its time."""
    sql = "UPDATE notes SET unread = TRUE WHERE space_id = :space AND key IN :keys AND live = TRUE"
    db.execute(sql, space=space.id, keys=list(map(fold, paths)))
    sql = """INSERT INTO captures (space_id, of_user, since, due_at) VALUES (:space, :of_user, :now, :due)
    ON CONFLICT (space_id) DO UPDATE SET due_at = excluded.due_at
    WHERE captures.lease IS NULL AND captures.attempts = 0 AND captures.since > :lately"""
    times = {"now": now(), "due": now() + QUIET, "lately": now() + QUIET - LONGEST_WAIT}
    db.execute(sql, space=space.id, of_user=space.kind == "user", **times)


def due(db: Transaction, within: Reach, limit: int) -> list[str]:
    """Return the names of the spaces that are due, the longest due first."""
    sql = f"""SELECT (SELECT name FROM spaces WHERE id = space_id) FROM captures
    WHERE due_at <= :now {_within(within)} ORDER BY due_at LIMIT :limit"""
    return db.column(sql, now=now(), limit=limit)


def idle(db: Transaction, within: Reach) -> list[str]:
    """Return the names of all the spaces that wait and that no node is reading, whether or not they are due."""
    sql = f"""SELECT (SELECT name FROM spaces WHERE id = space_id) FROM captures
    WHERE (lease IS NULL OR due_at <= :now) {_within(within)} ORDER BY due_at"""
    return db.column(sql, now=now())


def find(db: Transaction, space: Space) -> Entry | None:
    row = db.one("SELECT due_at, lease, attempts FROM captures WHERE space_id = :space", space=space.id)
    return _read_entry(row) if row else None


def update(db: Transaction, space: Space, **columns: object) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    db.execute(f"UPDATE captures SET {assignments} WHERE space_id = :space", space=space.id, **columns)


def move_on(db: Transaction, space: Space) -> None:
    """End a space's turn: remove it if nothing is unread, and otherwise put it behind the others that are due."""
    if waiting := unread(db, space, 1):
        due_at = max(now(), waiting[0].created_at + QUIET)
        update(db, space, since=waiting[0].created_at, due_at=due_at, lease=None, attempts=0, error=None)
    else:
        db.execute("DELETE FROM captures WHERE space_id = :space", space=space.id)


def unread(db: Transaction, space: Space, limit: int) -> list[Shown]:
    """Return a space's first unread messages, in order."""
    first = "SELECT id FROM notes WHERE space_id = :space AND unread ORDER BY id LIMIT :limit"
    return _select(db, f"n.id IN ({first}) ORDER BY n.id", space=space.id, limit=limit)


def before(db: Transaction, message: Shown) -> Shown | None:
    """Return the live message that comes just before one in its thread."""
    own = "(SELECT {} FROM notes WHERE id = :note)"
    condition = f"n.place = {own.format('place - 1')} AND n.space_id + 0 = {own.format('space_id')} AND n.live"
    return next(iter(_select(db, condition, note=message.note)), None)


def facts(db: Transaction, space: Space, related: list[str], newest: int) -> list[Shown]:
    """Return a space's short live knowledge notes, oldest first: the `related` ones, by UUID, and the `newest`."""
    sql = """SELECT id FROM notes WHERE space_id = :space AND section = 'knowledge' AND live
    ORDER BY touched DESC LIMIT :limit"""
    ids = db.column(sql, space=space.id, limit=newest)
    ids += db.column("SELECT id FROM notes WHERE uuid IN :related", related=related)
    found = _select(
        db, "n.id IN :ids AND (n.expires IS NULL OR n.expires > :now) ORDER BY n.touched", ids=ids, now=now()
    )
    return [it for it in found if 0 < len(it.text) <= MAX_FACT]


def are_current(db: Transaction, shown: list[Shown]) -> bool:
    """Whether none of these notes has been changed, deleted or erased."""
    sql = "SELECT id, current_number FROM notes WHERE id IN :ids"
    return set(db.all(sql, ids=[it.note for it in shown])) == {(it.note, it.number) for it in shown}


def summary(db: Transaction, top: str) -> tuple[int, int, datetime | None, str | None]:
    """Return how many spaces at or below one wait, how many of those failed, since when, and the latest failure."""
    name = "(SELECT name FROM spaces WHERE id = space_id)"
    within = "TRUE" if top == ROOT else f"({name} = :top OR {starts_with(name, 'top')})"
    ((waiting, failed, since),) = db.all(
        f"SELECT count(*), count(error), min(since) FROM captures WHERE {within}", top=top
    )
    error = db.value(
        f"SELECT error FROM captures WHERE error IS NOT NULL AND {within} ORDER BY since DESC LIMIT 1", top=top
    )
    return waiting, failed, moment(since), error


def _select(db: Transaction, condition: str, **parameters: object) -> list[Shown]:
    rows = db.all(f"{_SHOWN} WHERE {condition}", **parameters)
    return [
        Shown._make([*fields, moment(at), size, (body or b"").decode(errors="replace")])
        for *fields, at, size, body in rows
    ]


def _within(reach: Reach) -> str:
    return "" if reach == Reach.EVERYONE else "AND of_user"


def _today() -> str:
    return now().date().isoformat()
