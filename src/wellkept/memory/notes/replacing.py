"""One note taking the place of another. Both are knowledge of one space, so one verdict covers the two changes."""

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.notes import addresses
from wellkept.memory.notes.preconditions import require_revision, split_revision
from wellkept.model import paths
from wellkept.model.content import Content
from wellkept.model.errors import Invalid
from wellkept.model.nouns import NoteRecord, Revision, Space
from wellkept.model.results import Hit
from wellkept.recall.similarity import overlap
from wellkept.store import listing, notes, revisions
from wellkept.store.listing import Selection


def similar(session: Session, space: Space, content: Content, own: int) -> tuple[Hit, ...]:
    """Return the live notes, in a space or inherited, that knowledge seems to repeat or contradict, but not `own`."""
    if content.deleted or not content.is_knowledge or not content.body:
        return ()
    above = visibility.inherited_by(session, space)
    return overlap.similar(session.db, [space, *above], content, own)


def beside(session: Session, held: Revision) -> tuple[Hit, ...]:
    """Return the note that a held revision replaces, and those that are `similar`."""
    db, space = session.db, session.space(held.space)
    found = {it.id: it for it in similar(session, space, held.content, held.note_id)}
    if not held.content.deleted and held.link not in found and (other := linked(session, held)):
        entries = listing.entries(db, Selection([space.id], space.name, ids=[other[0].id])).values()
        found = {it.id: Hit(**vars(it), score=0, snippet="") for it in entries} | found
    return tuple(found.values())


def other_note_id(session: Session, space: Space, path: str, address: str) -> str:
    """Return the id of the live note at `address`. It and `path` must be different knowledge notes of `space`.

    With `ADDRESS@3`, that note must still be at revision 3.
    """
    address, seen = split_revision(address)
    name, _, rest = address.rpartition(":")
    key = paths.normalise(rest)
    by_id = addresses.with_id(session, rest)
    found = [
        *(addresses.only(it, by_id, rest) for it in notes.all_at(session.db, space, key)),
        *(it for _, it in by_id),
    ]
    published = [it for it in found if it.current and it.space_id == space.id and name in ("", space.name)]
    if other := max(published, key=lambda it: it.live, default=None):
        require_revision(session, other, seen)
    if not (other and other.live) or {paths.section_of(it) for it in (path, other.key)} != {"knowledge"}:
        raise Invalid(f"a note replaces a live note of its own space, {space.name}, both under knowledge/. Name one.")
    if other.key == paths.fold(path):
        raise Invalid("a note cannot replace itself. Name the other note.")
    return other.uuid


def linked(session: Session, revision: Revision) -> tuple[NoteRecord, Revision] | None:
    """Return the note that a revision replaces or is replaced by, with its current revision, or None."""
    for note in notes.with_id(session.db, revision.link) if revision.link else ():
        if (current := revisions.current(session.db, note)) and current.space == revision.space:
            return note, current
    return None


def linked_path(session: Session, revision: Revision) -> str | None:
    return found[1].content.path if (found := linked(session, revision)) else None


def lost_its_replacement(session: Session, held: Revision) -> bool:
    """Whether a held deletion was in favour of a note that has since gone, or been changed by another run."""
    if not (held.content.deleted and held.link):
        return False
    note, replacement = linked(session, held) or (None, held)
    return not (note and note.live) or (replacement.id > held.id and replacement.run_id != held.run_id)
