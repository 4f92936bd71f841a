"""The notes whose refs cover what an agent's tool touches."""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.core import Session, reads
from wellkept.memory.retrieval import context
from wellkept.model.results import Hit
from wellkept.store import listing

FILE_NOTES = 5


@reads("for_files", "files skip")
def for_files(session: Session, files: Sequence[str], *, skip: Sequence[str] = ()) -> context.Passage:
    """Return, and record as served, the newest unexpired knowledge not in `skip` whose refs cover any of the files."""
    db, selection = session.db, context.knowledge(session)
    refs = {ref for file in files for ref in listing.with_ref(db, selection, f"file:{file}").refs or ()}
    entries = listing.entries(db, replace(selection, refs=list(refs)), len(skip) + FILE_NOTES) if refs else {}
    hits = [Hit(**vars(entry), score=1, snippet="") for entry in entries.values() if entry.id not in skip]
    given, text = context.serve(session, hits[:FILE_NOTES], skip)
    return context.Passage(text=text, notes=tuple(it.id for it in given))
