"""What follows every migration, in its transaction: bringing what is derived into step with this version."""

from wellkept.memory.access.lapsing import end_lapsed
from wellkept.memory.notes import clashing
from wellkept.model import names
from wellkept.recall.search import index
from wellkept.store import inspection, notes, spaces
from wellkept.store.db.database import Transaction


def derive(db: Transaction) -> None:
    """End lapsed tokens, index again each live note whose passages are out of date, then find rules and clashes."""
    end_lapsed(db)
    every = spaces.below(db, names.ROOT)
    for space in every:
        for note, content in inspection.live_notes(db, space.id):
            if [row[1:] for row in inspection.passages(db, note)] != index.expected_passages(content):
                index.update(db, note, content.tombstone())  # Or a passage whose text is the same would stay.
                index.update(db, note, content)
            notes.mark_rule(db, note, content)
    for space in every:
        clashing.find_all(db, space)
