"""Finding a note by what it is called, as a `[[wiki link]]` does: by its file's name, its title or an alias."""

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.model import aliases
from wellkept.model.errors import Invalid, quoted
from wellkept.model.nouns import NoteRecord, Space
from wellkept.store import notes, postings
from wellkept.text.terms import terms

MAX_NAME = 1000
_RAREST = 4
_CHOICES = 5


def called(session: Session, name: str, only: Space | None = None) -> NoteRecord | None:
    """Return the live note of this name in the nearest space in view that has one. Equally good ones are `Invalid`."""
    # Each spelling of a name has some terms of its own, so no one term is sure to be the note's.
    wanted = list(dict.fromkeys(terms(f"{aliases.key(name)} {name}"))) if len(name) <= MAX_NAME else []
    for space in [only] if only else visibility.view(session):
        counts = postings.counts(session.db, [space.id], wanted)
        rows = notes.labelled(session.db, space, sorted(counts, key=counts.__getitem__)[:_RAREST])
        rows = [row for row in rows if visibility.sees_section(session, space, row[1])]
        ranked = [(aliases.closeness(name, *labels), id, labels[0]) for id, *labels in rows]
        if best := max((rank for rank, *_ in ranked), default=0):
            found = {path: id for rank, id, path in ranked if rank == best}
            if len(found) > 1:
                choices = ", ".join(list(found)[:_CHOICES]) + (", …" if len(found) > _CHOICES else "")
                raise Invalid(f"{len(found)} notes in {space.name} are called {quoted(name)}. Give a path: {choices}")
            return notes.get(session.db, *found.values())
    return None
