"""Which runs were served which revisions."""

from collections.abc import Mapping
from datetime import datetime

from wellkept.model.nouns import NoteRecord, Run
from wellkept.model.results import Exposure, Touch
from wellkept.store.db.database import Transaction, microseconds
from wellkept.store.db.rows import row_reader
from wellkept.store.revisions import TOUCH_COLUMNS, RevisionFilter, read_touch

_WRITES_SHOWN = 20
_LABEL = """CASE WHEN replace(r.space, '~', '') IN (r.space, replace(s.name, '~', '')) OR r.label = 'context'
    THEN r.label ELSE 'for a user' END"""
"""The label of a user's run may name them, so it shows only beside their own notes."""
_read_exposure = row_reader(Exposure)


def add(db: Transaction, run: Run, served: Mapping[tuple[str, int], datetime]) -> None:
    """Record when a run was first served revisions, each keyed by (note UUID, number). Erased notes are left out."""
    sql = "INSERT INTO exposures SELECT id, ?, ?, ? FROM notes WHERE uuid = ? ON CONFLICT DO NOTHING"
    db.for_each(sql, [(number, run.id, microseconds(at), note) for (note, number), at in served.items()])


def prune(db: Transaction, before: datetime) -> None:
    db.execute("DELETE FROM exposures WHERE at < :before", before=before)


def of_note(db: Transaction, note: NoteRecord, visible: RevisionFilter, since: datetime, limit: int) -> list[Exposure]:
    """Return an exposure for each run and `visible` revision of a note served since a time, the latest first."""
    return _select(db, "v.note_id = :note", visible, since, limit, note=note.id)


def to_work_of(db: Transaction, run: Run, visible: RevisionFilter, since: datetime, limit: int) -> list[Exposure]:
    """Return the other runs that were served what this one wrote or accepted, the latest first."""
    condition = "(v.run_id = :run OR v.review_run_id = :run) AND x.run_id <> :run"
    return _select(db, condition, visible, since, limit, run=run.id)


def never_served(db: Transaction, space: int, since: datetime, written_by: datetime, limit: int) -> list[int]:
    """Return the row ids of live knowledge notes served to no run since a time, the one untouched longest first.

    Those that went live, changed or were reaffirmed after `written_by` are left out.
    """
    sql = """SELECT n.id FROM notes n WHERE n.space_id = :space AND n.section = 'knowledge' AND n.live
    AND (SELECT at FROM events WHERE seq = n.touched) <= :written_by
    AND NOT EXISTS (SELECT 1 FROM exposures x WHERE x.note_id = n.id AND x.at >= :since)
    ORDER BY n.touched LIMIT :limit"""
    return db.column(sql, space=space, since=since, written_by=written_by, limit=limit)


def _select(
    db: Transaction, condition: str, visible: RevisionFilter, since: datetime, limit: int, **parameters: object
) -> list[Exposure]:
    sql = f"""SELECT r.uuid, p.name, l.name, {_LABEL}, s.name, v.path, v.number, x.at, r.id
    FROM revisions v JOIN exposures x ON x.note_id = v.note_id AND x.number = v.number
    JOIN spaces s ON s.id = v.space_id JOIN runs r ON r.id = x.run_id
    JOIN principals p ON p.id = r.principal_id JOIN principals l ON l.id = r.launcher_id
    WHERE {condition} AND {visible.condition} AND x.at >= :since ORDER BY x.at DESC LIMIT :limit"""
    rows = db.all(sql, since=since, limit=limit, **visible.parameters, **parameters)
    return [_read_exposure(row, at, _written_since(db, run, at, visible)) for *row, at, run in rows]


def _written_since(db: Transaction, run: int, at: int, visible: RevisionFilter) -> tuple[Touch, ...]:
    sql = f"""SELECT {TOUCH_COLUMNS} FROM revisions v JOIN spaces s ON s.id = v.space_id
    WHERE v.run_id = :run AND v.created_at >= :at AND {visible.condition} ORDER BY v.id LIMIT {_WRITES_SHOWN}"""
    rows = db.all(sql, run=run, at=at, **visible.parameters)
    return tuple(map(read_touch, rows))
