"""What anyone may read: the live `knowledge/` of a space whose owner published it, and nothing else."""

from wellkept.memory.operation import Cursor, PageSize
from wellkept.model import names, paths
from wellkept.model.errors import NotFound
from wellkept.model.results import Entry, Page, PublicEntry, PublicNote
from wellkept.store import listing, notes, spaces
from wellkept.store.database import Database, Transaction
from wellkept.store.listing import Selection


def public_notes(
    database: Database, space: str, *, limit: PageSize = 100, cursor: Cursor | None = None
) -> Page[PublicEntry]:
    """The notes of a published space, the one updated last first. It needs no token."""
    with database.transaction() as db:
        selection = Selection([_published(db, space)], section="knowledge", current=True)
        page = listing.page(db, selection, limit, cursor)
    return Page(map(_shown, page), page.next_cursor)


def public_note(database: Database, space: str, path: str) -> PublicNote:
    """One note of a published space. It needs no token."""
    with database.transaction() as db:
        home = spaces.by_id(db, _published(db, space))
        ids = [note.id for note in notes.all_at(db, home, paths.normalise(path))]
        selection = Selection([home.id], section="knowledge", current=True, ids=ids)
        for id, entry in listing.entries(db, selection).items():
            return PublicNote(**vars(_shown(entry)), body=listing.texts(db, [id])[id])
    raise NotFound("there is no such public note.")


def _published(db: Transaction, name: str) -> int:
    lineage = names.lineage(names.space_name(name))
    found = sorted(spaces.named(db, lineage), key=lambda space: lineage.index(space.name))
    switches = [space.policy.memory for space in found if space.policy.memory is not None]
    if found[0].name != lineage[0] or not found[0].policy.public or switches[:1] == [False]:
        raise NotFound("there is no such public space.")
    return found[0].id


def _shown(entry: Entry) -> PublicEntry:
    """Without who wrote it, and without refs, which name private files and tables."""
    return PublicEntry(path=entry.path, title=entry.title, description=entry.description, updated_at=entry.updated_at)
