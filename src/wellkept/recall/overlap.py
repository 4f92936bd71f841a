"""The live notes that a text seems to repeat or contradict."""

from wellkept.model.content import Content, first_words
from wellkept.model.nouns import Space
from wellkept.model.results import Hit
from wellkept.store import listing, notes
from wellkept.store.database import Transaction
from wellkept.store.listing import Selection

MAX_SIMILAR = 3


def similar(db: Transaction, spaces: list[Space], content: Content, own: int | None) -> tuple[Hit, ...]:
    """Likest first. `spaces` starts with the text's own, and `own` is its note, which is left out."""
    same = notes.that_said(db, spaces[0], content.body)
    ids = [note.id for note in same if note.live and note.id != own][:MAX_SIMILAR]
    entries = listing.entries(db, Selection([spaces[0].id], spaces[0].name, ids=ids)) if ids else {}
    return tuple(Hit(**vars(entry), score=1.0, snippet=first_words(content.text or "")) for entry in entries.values())
