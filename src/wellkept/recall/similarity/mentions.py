"""Finding the notes about a table or a file."""

import re
from dataclasses import replace

from wellkept.model.refs import mention_pattern
from wellkept.store import listing, postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.terms import terms

MAX_NOTES_READ = 2000


def narrow_to_ref(db: Transaction, selection: Selection, ref: str, resources: list[int]) -> Selection:
    """Narrow a selection to the notes that carry `ref`, or whose text names its table or file.

    A table's name is often an everyday word, so it is looked for only in the spaces of `resources`.
    """
    tagged = listing.with_ref(db, selection, ref)
    spaces = resources if ref.startswith("table:") else selection.spaces
    if not (spaces and (named := mention_pattern(ref))):
        return tagged
    name, pattern = named
    # A longer name that ends in this one is indexed under the same parts, but not under the same whole.
    parts = terms(name)[:-1] or terms(name)
    counts = postings.counts(db, spaces, parts)
    ids = postings.notes_with(db, spaces, min(parts, key=lambda it: counts.get(it, 0)), MAX_NOTES_READ) if parts else []
    entries, texts = listing.entries(db, Selection(spaces, ids=ids)), listing.texts(db, ids)
    said = {id: "\n".join([it.title, it.description, *it.refs, texts[id]]) for id, it in entries.items()}
    return replace(tagged, naming=[id for id, text in said.items() if re.search(pattern, text)])
