"""Which runs were served which revisions."""

from collections.abc import Mapping
from datetime import datetime

from wellkept.model.nouns import NoteRecord, Run
from wellkept.model.results import Exposure, Touch
from wellkept.store.db.database import Transaction, microseconds, moment
from wellkept.store.revisions import RevisionFilter

WRITES_SHOWN = 20


def add(db: Transaction, run: Run, served: Mapping[tuple[str, int], datetime]) -> None:
    """By a note's uuid and a revision's number. A note that has been erased meanwhile is left out."""
    db.for_each(
        "INSERT INTO exposures SELECT id, ?, ?, ? FROM notes WHERE uuid = ? ON CONFLICT DO NOTHING",
        [(number, run.id, microseconds(at), note) for (note, number), at in served.items()],
    )


def prune(db: Transaction, before: datetime) -> None:
    db.execute("DELETE FROM exposures WHERE at < :before", before=before)


def of_note(db: Transaction, note: NoteRecord, visible: RevisionFilter, since: datetime, limit: int) -> list[Exposure]:
    return _select(db, "v.note_id = :note", visible, since, limit, note=note.id)


def to_work_of(db: Transaction, run: Run, visible: RevisionFilter, since: datetime, limit: int) -> list[Exposure]:
    """Other runs that were served what this one wrote or accepted."""
    condition = "(v.run_id = :run OR v.review_run_id = :run) AND x.run_id <> :run"
    return _select(db, condition, visible, since, limit, run=run.id)


def never_served(db: Transaction, space: int, since: datetime, limit: int) -> list[int]:
    """Knowledge notes, the one untouched longest first."""
    return db.column(
        """SELECT n.id FROM notes n WHERE n.space_id = :space AND n.section = 'knowledge' AND n.live
        AND NOT EXISTS (SELECT 1 FROM exposures x WHERE x.note_id = n.id AND x.at >= :since)
        ORDER BY n.touched LIMIT :limit""",
        space=space,
        since=since,
        limit=limit,
    )


def _select(
    db: Transaction, condition: str, visible: RevisionFilter, since: datetime, limit: int, **parameters: object
) -> list[Exposure]:
    """Newest first."""
    rows = db.all(
        f"""SELECT r.id, r.uuid, p.name, l.name, r.label, s.name, v.path, v.number, x.at
        FROM revisions v JOIN exposures x ON x.note_id = v.note_id AND x.number = v.number
        JOIN spaces s ON s.id = v.space_id JOIN runs r ON r.id = x.run_id
        JOIN principals p ON p.id = r.principal_id JOIN principals l ON l.id = r.launcher_id
        WHERE {condition} AND {visible.condition} AND x.at >= :since ORDER BY x.at DESC LIMIT :limit""",
        since=since,
        limit=limit,
        **visible.parameters,
        **parameters,
    )
    return [
        Exposure(
            run=run,
            principal=principal,
            launcher=launcher,
            label=label,
            space=space,
            path=path,
            revision=number,
            served_at=moment(at),
            wrote=_written_since(db, run_id, at, visible),
        )
        for run_id, run, principal, launcher, label, space, path, number, at in rows
    ]


def _written_since(db: Transaction, run: int, at: int, visible: RevisionFilter) -> tuple[Touch, ...]:
    rows = db.all(
        f"""SELECT s.name, v.path, v.number, v.state, v.change FROM revisions v JOIN spaces s ON s.id = v.space_id
        WHERE v.run_id = :run AND v.created_at >= :at AND {visible.condition} ORDER BY v.id LIMIT {WRITES_SHOWN}""",
        run=run,
        at=at,
        **visible.parameters,
    )
    return tuple(
        Touch(space=space, path=path, revision=number, state=state, change=change)
        for space, path, number, state, change in rows
    )
