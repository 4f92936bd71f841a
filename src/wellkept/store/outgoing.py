"""A store's history as a push reads it: every revision of a space without its text, and the runs behind them."""

from dataclasses import dataclass
from datetime import datetime

from wellkept.model.content import ChangeKind
from wellkept.model.nouns import Space, State
from wellkept.model.pushes import Author, PushedRun
from wellkept.model.times import now
from wellkept.store.db.database import Transaction, moment
from wellkept.store.db.rows import row_reader
from wellkept.store.fingerprints import STALE

_LAUNCHED = "(a.is_agent AND l.name = :person)"
_LINK = """CASE WHEN v.state = 'live' AND v.change <> 'delete'
    AND EXISTS (SELECT 1 FROM notes o WHERE o.uuid = v.link AND o.live) THEN NULL ELSE v.link END"""
"""A note no longer replaces one that has been restored. Confirming it on a server would archive that one again."""


@dataclass(frozen=True, slots=True)
class Outline:
    """All of a revision but its content. `touched` is its note's last event, and `published` its own.

    `size` is that of its text, and `stored` that of the part which the next revision lacks.
    """

    id: int
    note: str
    touched: int
    number: int
    path: str
    change: ChangeKind
    size: int
    stored: int
    digest: str
    state: State
    published: int | None
    author: str
    launched: bool
    run: str
    created_at: datetime
    stated_at: datetime | None
    live_at: datetime | None
    untrusted: bool
    imported: bool
    base: int | None
    supersedes: int | None
    link: str | None
    reviewer: str | None
    review_run: str | None
    reason: str


_read_outline = row_reader(Outline)
_read_run = row_reader(PushedRun, started_at=moment, ended_at=moment)


def outlines(db: Transaction, space: Space, person: str) -> list[Outline]:
    """Return a space's revisions, oldest note first: those that were live in that order, then the others by number."""
    sql = f"""SELECT v.id, n.uuid, n.touched, v.number, v.path, v.change, v.size, length(v.body), v.digest, v.state,
        v.published, a.name, {_LAUNCHED}, r.uuid, v.created_at, v.stated_at, coalesce(v.live_at, e.at), v.untrusted,
        v.imported, v.base, v.supersedes, {_LINK}, w.name, q.uuid, v.reason
    FROM notes n JOIN revisions v ON v.note_id = n.id JOIN principals a ON a.id = v.author_id
    JOIN runs r ON r.id = v.run_id JOIN principals l ON l.id = r.launcher_id LEFT JOIN events e ON e.seq = v.published
    LEFT JOIN principals w ON w.id = v.reviewer_id LEFT JOIN runs q ON q.id = v.review_run_id
    WHERE n.space_id = :space ORDER BY n.id, v.published IS NULL, v.published, v.number"""
    return [_read_outline(row) for row in db.all(sql, space=space.id, person=person)]


def runs(db: Transaction, ids: list[str], person: str) -> list[PushedRun]:
    """Return the runs with these UUIDs, in no order."""
    sql = f"""SELECT a.name, {_LAUNCHED}, r.uuid, r.label, r.started_at, r.ended_at, r.namespace, r.untrusted
    FROM runs r JOIN principals a ON a.id = r.principal_id JOIN principals l ON l.id = r.launcher_id
    WHERE r.uuid IN :ids"""
    rows = db.all(sql, ids=ids, person=person)
    return [_read_run(row, Author(name=name, launched=bool(launched))) for name, launched, *row in rows]


def spaces_with_notes(db: Transaction) -> list[str]:
    """Return the names of the spaces that have any note, in order."""
    return db.column("SELECT name FROM spaces z WHERE EXISTS (SELECT 1 FROM notes WHERE space_id = z.id) ORDER BY 1")


def members(db: Transaction, space: Space) -> int:
    """Return how many principals were given a role in this very space."""
    return db.number("SELECT count(*) FROM grants WHERE space_id = :space", space=space.id)


def keyed_runs(db: Transaction, spaces: list[Space]) -> int:
    """Return how many of the runs that wrote in some spaces have a key."""
    sql = """SELECT count(DISTINCT r.id) FROM notes n JOIN revisions v ON v.note_id = n.id
    JOIN runs r ON r.id = v.run_id WHERE n.space_id IN :spaces AND r.key IS NOT NULL"""
    return db.number(sql, spaces=[it.id for it in spaces])


def settled_clashes(db: Transaction, spaces: list[Space]) -> int:
    """Return how many pairs of live notes, with the first in some spaces, are said not to disagree."""
    sql = """SELECT n.id, o.id FROM kept_pairs k JOIN notes n ON n.id = k.note_id JOIN notes o ON o.id = k.other_id
    WHERE n.space_id IN :spaces AND n.live AND o.live"""
    return len(set(map(frozenset, db.all(sql, spaces=[it.id for it in spaces]))))


def stale_notes(db: Transaction, spaces: list[Space]) -> int:
    """Return how many live notes of some spaces are marked as stale."""
    sql = f"SELECT count(*) FROM notes n WHERE n.space_id IN :spaces AND n.live AND {STALE}"
    return db.number(sql, spaces=[it.id for it in spaces])


def suggestions(db: Transaction, spaces: list[Space], person: str) -> int:
    """Return how many open suggestions a person has for some spaces."""
    sql = """SELECT count(*) FROM suggestions g JOIN principals p ON p.id = g.person_id
    WHERE p.name = :person AND g.space_id IN :spaces AND g.fact IS NOT NULL AND g.expires > :now"""
    return db.number(sql, spaces=[it.id for it in spaces], person=person, now=now())
