"""What each `file:` ref pointed at when its note was written, and what a check found there instead.

A column holds a digest and then, after a space, any detail. For a file that was renamed, that is its new ref.
"""

from wellkept.model.nouns import NoteRecord, Run
from wellkept.model.refs import GONE
from wellkept.store.db.database import Transaction

LIVE = 0
"""The revision number under which a live note's fingerprints are kept. A held revision's are under its own."""
STALE = f"EXISTS (SELECT 1 FROM fingerprints f WHERE f.note_id = n.id AND f.number = {LIVE} AND f.found IS NOT NULL)"
"""SQL that the note `n` may be out of date."""

_OF_REVISION = "note_id = :note AND number = :number"


def of(db: Transaction, note: int, number: int = LIVE) -> dict[str, tuple[str, str | None]]:
    """Return by ref the file's fingerprint when it was cited, and a differing one that a check saw since, or None."""
    rows = db.all(f"SELECT ref, taken, found FROM fingerprints WHERE {_OF_REVISION}", note=note, number=number)
    return {ref: (taken, found) for ref, taken, found in rows}


def put(
    db: Transaction, note: int, number: int, ref: str, taken: str, found: str | None = None, run: Run | None = None
) -> None:
    """Store a ref's fingerprint when it was cited (`taken`), and any differing one that a check in `run` `found`."""
    sql = """INSERT INTO fingerprints VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (note_id, number, ref)
    DO UPDATE SET taken = excluded.taken, found = excluded.found, found_in = excluded.found_in"""
    db.for_each(sql, [(note, number, ref, taken, found, run and run.id)])


def accept(db: Transaction, note: int, *, even_gone: bool = False) -> None:
    """Clear a live note's marks, and keep what the check saw as its baseline. A missing file's needs `even_gone`."""
    for ref, (_, found) in of(db, note).items():
        if found and not found.startswith(GONE):
            put(db, note, LIVE, ref, found)
        elif found and even_gone:
            put(db, note, LIVE, ref, GONE)


def new_ref(found: str | None) -> str | None:
    """Return the ref that a check found for a renamed file, if that is what it `found`."""
    digest, _, detail = (found or "").partition(" ")
    return detail or None if digest == GONE else None


def renames(db: Transaction, spaces: list[int]) -> list[tuple[str, str]]:
    """Return each ref of the spaces' live notes whose file a check found renamed, with its new ref."""
    sql = """SELECT DISTINCT f.ref, f.found FROM fingerprints f JOIN notes n ON n.id = f.note_id
    WHERE f.found IS NOT NULL AND n.live AND n.space_id + 0 IN :spaces"""
    return sorted((ref, new) for ref, found in db.all(sql, spaces=spaces) if (new := new_ref(found)))


def following_renames(known: dict[str, tuple[str, str | None]]) -> dict[str, tuple[str, str | None]]:
    """Return a note's fingerprints, and also each renamed file's baseline under its new ref."""
    offered = {new: (taken, None) for taken, found in known.values() if (new := new_ref(found)) and taken != GONE}
    return offered | known


def carry_over(db: Transaction, note: NoteRecord, held: int) -> None:
    """Move the fingerprints of the revision numbered `held` to the live note, when that revision goes live."""
    for ref, (taken, _) in of(db, note.id, held).items():
        put(db, note.id, LIVE, ref, taken)
    db.execute(f"DELETE FROM fingerprints WHERE {_OF_REVISION}", note=note.id, number=held)


def keep_only(db: Transaction, note: int, refs: tuple[str, ...]) -> None:
    """Delete a live note's fingerprints of all refs but these. A renamed file's goes to its new ref."""
    known = of(db, note)
    for ref, (taken, _) in following_renames(known).items():
        if ref in refs and ref not in known:
            put(db, note, LIVE, ref, taken)
    gone = [(note, LIVE, ref) for ref in known if ref not in refs]
    db.for_each("DELETE FROM fingerprints WHERE note_id = ? AND number = ? AND ref = ?", gone)


def drop_unused(db: Transaction, note: NoteRecord) -> None:
    """Delete the fingerprints of a note's erased revisions, since a ref is a note's text too."""
    kept = "SELECT number FROM revisions WHERE note_id = :note"
    sql = f"DELETE FROM fingerprints WHERE note_id = :note AND number <> {LIVE} AND number NOT IN ({kept})"
    db.execute(sql, note=note.id)


def marked_in(db: Transaction, run: Run) -> list[int]:
    """Return the row ids of the notes that a check in this run marked as stale."""
    sql = "SELECT DISTINCT note_id FROM fingerprints WHERE found IS NOT NULL AND found_in = :run"
    return db.column(sql, run=run.id)


def unmark(db: Transaction, note: NoteRecord, run: Run) -> None:
    sql = "UPDATE fingerprints SET found = NULL, found_in = NULL WHERE note_id = :note AND found_in = :run"
    db.execute(sql, note=note.id, run=run.id)


def citing(db: Transaction, space: int) -> list[int]:
    """Return the row ids of a space's live notes that have a `file:` ref."""
    sql = "SELECT DISTINCT note_id FROM refs WHERE space_id = :space AND ref >= 'file:' AND ref < 'file;'"
    return db.column(sql, space=space)


def stale(db: Transaction, space: int) -> list[int]:
    """Return the row ids of a space's live notes that a check has marked as stale."""
    sql = """SELECT DISTINCT n.id FROM fingerprints f JOIN notes n ON n.id = f.note_id
    WHERE f.found IS NOT NULL AND n.live AND n.space_id + 0 = :space ORDER BY n.id"""
    return db.column(sql, space=space)
