"""The notes whose refs cover the files that an agent's tool touches, or the command that it runs."""

from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.core import Session, reads
from wellkept.memory.retrieval import context
from wellkept.model.results import Hit
from wellkept.store import listing

FILE_NOTES = 5


@reads("for_files", "files skip command reminded")
def for_files(
    session: Session, files: Sequence[str], *, skip: Sequence[str] = (), command: str = "", reminded: Sequence[str] = ()
) -> context.Passage:
    """Return, and record as served, the newest unexpired knowledge about the command and the files.

    `reminded` leaves out notes about the command, and `skip` notes about the files.
    """
    db, selection = session.db, context.knowledge(session)
    commands, due = [f"command:{command}"] if command else [], dict[str, Hit]()
    for touched, seen in ((commands, reminded), ([f"file:{file}" for file in files], skip)):
        refs = listing.refs_covering(db, selection.spaces, touched) if touched else []
        entries = listing.entries(db, replace(selection, refs=refs), len(seen) + FILE_NOTES) if refs else {}
        due |= {it.id: Hit(**vars(it), score=1, snippet="") for it in entries.values() if it.id not in seen}
    given, text = context.serve(session, list(due.values())[:FILE_NOTES])
    return context.Passage(text=text, notes=tuple(it.id for it in given))
