"""What has gone live since an event. It is read from published revisions, so nothing held or erased is in it."""

from dataclasses import dataclass

from wellkept.model.content import ChangeKind
from wellkept.model.nouns import Run
from wellkept.store.db.database import Transaction
from wellkept.store.db.rows import row_reader


@dataclass(frozen=True, slots=True)
class Published:
    """A change that went live: `reviewed` if a reviewer accepted it, and `undone` if an undo made it."""

    space: str
    path: str
    change: ChangeKind
    reviewed: bool
    undone: bool
    replaced_by: str | None


_read_published = row_reader(Published)


def newest(db: Transaction) -> int:
    """Return the number of the newest event, or 0."""
    return db.number("SELECT max(seq) FROM events")


def since(
    db: Transaction, cursor: int, spaces: list[str], *, except_by: Run | None, limit: int
) -> tuple[list[Published], int]:
    """Return the last change to each note after the event `cursor`, and how many notes changed in all.

    The unreviewed changes of the run `except_by` are left out. Notes that it has been served come first, then knowledge
    and soul notes, then the newest.
    """
    sql = """SELECT count(*) OVER (), e.space, v.path, v.change, e.action IN ('confirm', 'promote'),
        e.run_id IN (SELECT run_id FROM events WHERE seq > :cursor AND action = 'undo'),
        (SELECT key FROM notes WHERE uuid = v.link AND live AND v.change = 'delete')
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
    return [_read_published(row[1:]) for row in rows], total
