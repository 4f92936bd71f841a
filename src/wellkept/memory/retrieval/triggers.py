"""The notes whose refs cover the files that an agent's tool touches, or the command that it runs."""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.core import Session, reads
from wellkept.memory.retrieval import context
from wellkept.model.refs import covers
from wellkept.model.results import Hit
from wellkept.store import listing

FILE_NOTES = 5


@reads("for_files", "files skip command")
def for_files(
    session: Session, files: Sequence[str], *, skip: Sequence[str] = (), command: str = ""
) -> context.Passage:
    """Return, and record as served, the newest unexpired knowledge not in `skip` about the files or the command."""
    db, selection = session.db, context.knowledge(session)
    touched = [*(f"file:{file}" for file in files), f"command:{command}"]
    refs = [ref for ref in listing.known_refs(db, selection.spaces) if any(covers(ref, it) for it in touched)]
    entries = listing.entries(db, replace(selection, refs=refs), len(skip) + FILE_NOTES) if refs else {}
    hits = [Hit(**vars(entry), score=1, snippet="") for entry in entries.values() if entry.id not in skip]
    given, text = context.serve(session, hits[:FILE_NOTES], skip)
    return context.Passage(text=text, notes=tuple(it.id for it in given))
