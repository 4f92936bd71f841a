"""What each `file:` ref pointed at when its note was written, and what a check found there instead."""

from wellkept.model.nouns import NoteRecord, Run
from wellkept.store.db.database import Transaction

LIVE = 0
"""The number under which the live note's are kept. A held revision's are under its own."""
STALE = f"EXISTS (SELECT 1 FROM fingerprints f WHERE f.note_id = n.id AND f.number = {LIVE} AND f.found IS NOT NULL)"
"""SQL that the note `n` may be out of date."""

_ONE = "note_id = :note AND number = :number"


def of(db: Transaction, note: int, number: int = LIVE) -> dict[str, tuple[str, str | None]]:
    rows = db.all(f"SELECT ref, taken, found FROM fingerprints WHERE {_ONE}", note=note, number=number)
    return {ref: (taken, found) for ref, taken, found in rows}


def put(
    db: Transaction, note: int, number: int, ref: str, taken: str, found: str | None = None, run: Run | None = None
) -> None:
    db.for_each(
        """INSERT INTO fingerprints VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (note_id, number, ref)
        DO UPDATE SET taken = excluded.taken, found = excluded.found, found_in = excluded.found_in""",
        [(note, number, ref, taken, found, run and run.id)],
    )


def accept(db: Transaction, note: int) -> None:
    """Whoever edits or reaffirms a note vouches for it against the code as it was last found."""
    sql = f"UPDATE fingerprints SET taken = found, found = NULL, found_in = NULL WHERE {_ONE} AND found IS NOT NULL"
    db.execute(sql, note=note, number=LIVE)


def carry_over(db: Transaction, note: NoteRecord, held: int) -> None:
    """A proposal that goes live brings what its author saw."""
    for ref, (taken, _) in of(db, note.id, held).items():
        put(db, note.id, LIVE, ref, taken)
    db.execute(f"DELETE FROM fingerprints WHERE {_ONE}", note=note.id, number=held)


def keep_only(db: Transaction, note: int, refs: tuple[str, ...]) -> None:
    gone = [(note, LIVE, ref) for ref in of(db, note) if ref not in refs]
    db.for_each("DELETE FROM fingerprints WHERE note_id = ? AND number = ? AND ref = ?", gone)


def drop_unused(db: Transaction, note: NoteRecord) -> None:
    """Those of revisions that were erased. A ref is a note's text too."""
    kept = "SELECT number FROM revisions WHERE note_id = :note"
    db.execute(
        f"DELETE FROM fingerprints WHERE note_id = :note AND number <> {LIVE} AND number NOT IN ({kept})", note=note.id
    )


def marked_in(db: Transaction, run: Run) -> list[int]:
    return db.column(
        "SELECT DISTINCT note_id FROM fingerprints WHERE found IS NOT NULL AND found_in = :run", run=run.id
    )


def unmark(db: Transaction, note: NoteRecord, run: Run) -> None:
    sql = "UPDATE fingerprints SET found = NULL, found_in = NULL WHERE note_id = :note AND found_in = :run"
    db.execute(sql, note=note.id, run=run.id)


def citing(db: Transaction, space: int) -> list[int]:
    """The live notes of a space that have a `file:` ref."""
    sql = "SELECT DISTINCT note_id FROM refs WHERE space_id = :space AND ref >= 'file:' AND ref < 'file;'"
    return db.column(sql, space=space)


def stale(db: Transaction, space: int) -> list[int]:
    return db.column(
        """SELECT DISTINCT n.id FROM fingerprints f JOIN notes n ON n.id = f.note_id
        WHERE f.found IS NOT NULL AND n.space_id + 0 = :space""",
        space=space,
    )
