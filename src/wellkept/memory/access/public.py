"""What anyone may read: the live `knowledge/` of a space whose owner published it, and nothing else."""

from wellkept.memory.access import visibility
from wellkept.memory.core import Cursor, PageSize
from wellkept.model import paths
from wellkept.model.errors import NotFound
from wellkept.model.results import Entry, Page, PublicEntry, PublicNote
from wellkept.store import listing, notes
from wellkept.store.db.database import Database
from wellkept.store.listing import Selection


def public_notes(
    database: Database, space: str, *, limit: PageSize = 100, cursor: Cursor | None = None
) -> Page[PublicEntry]:
    """List the notes of a published space, the one updated last first. It needs no token."""
    with database.transaction() as db:
        selection = Selection([visibility.published_space(db, space).id], section="knowledge", current=True)
        page = listing.page(db, selection, limit, cursor)
    return Page(map(_shown, page), page.next_cursor)


def public_note(database: Database, space: str, path: str) -> PublicNote:
    """Read one note of a published space. It needs no token."""
    with database.transaction() as db:
        home = visibility.published_space(db, space)
        ids = [note.id for note in notes.all_at(db, home, paths.normalise(path))]
        selection = Selection([home.id], section="knowledge", current=True, ids=ids)
        for id, entry in listing.entries(db, selection).items():
            return PublicNote(**vars(_shown(entry)), body=listing.texts(db, [id])[id])
    raise NotFound("there is no such public note.")


def _shown(entry: Entry) -> PublicEntry:
    """Return the public part of an entry: no author, and no refs, which name private files and tables."""
    return PublicEntry(path=entry.path, title=entry.title, description=entry.description, updated_at=entry.updated_at)
