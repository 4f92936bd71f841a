"""Notes: a stable id at a path, pointing at its current revision."""

from uuid import uuid4

from wellkept.model import paths
from wellkept.model.content import digest
from wellkept.model.nouns import NoteRecord, Revision, Space
from wellkept.store import folders
from wellkept.store.db.database import Transaction, has_id, starts_with

TURNS = 2**22
"""Places for the turns of one thread."""
_MARGIN = 8

_SELECT = "SELECT n.id, n.uuid, n.space_id, n.key, n.current_number, n.live FROM notes n"


def add(db: Transaction, space: Space, path: str) -> NoteRecord:
    uuid, key = str(uuid4()), paths.fold(path)
    id = db.insert("notes", uuid=uuid, space_id=space.id, key=key, section=paths.section_of(path))
    return NoteRecord(id, uuid, space.id, key, None, False)


def get(db: Transaction, id: int) -> NoteRecord:
    return _select(db, "n.id = :id", id=id)[0]


def with_id(db: Transaction, uuid: str) -> list[NoteRecord]:
    return _select(db, has_id("n.uuid", "uuid"), uuid=uuid)


def all_at(db: Transaction, space: Space, path: str) -> list[NoteRecord]:
    """The live note at a path first, then any deleted or merely proposed there, newest first."""
    found = _select(db, "n.space_id = :space AND n.key = :key ORDER BY n.id DESC", space=space.id, key=paths.fold(path))
    return sorted(found, key=lambda note: not note.live)


def at(db: Transaction, space: Space, path: str) -> NoteRecord | None:
    return next(iter(all_at(db, space, path)), None)


def under(db: Transaction, space: Space, prefix: str) -> list[NoteRecord]:
    condition = f"n.space_id = :space AND n.live AND (n.key = :key OR {starts_with('n.key', 'key')}) ORDER BY n.key"
    return _select(db, condition, space=space.id, key=paths.fold(prefix))


def after(db: Transaction, space_ids: list[int], id: int, limit: int) -> list[NoteRecord]:
    return _select(
        db, "n.space_id IN :spaces AND n.id > :id ORDER BY n.id LIMIT :limit", spaces=space_ids, id=id, limit=limit
    )


def in_the_way(db: Transaction, space: Space, path: str, mover: NoteRecord | None) -> NoteRecord | None:
    """A live note that no file system could hold beside one at `path`: at it, inside it, or in place of its folder."""
    key = paths.fold(path)
    folders = [key[:end] for end, character in enumerate(key) if character == "/"]
    for condition in ("n.key IN :keys", starts_with("n.key", "key")):
        where = f"n.space_id = :space AND {condition} AND n.live = TRUE AND n.id <> :id LIMIT 1"
        if found := _select(db, where, space=space.id, key=key, keys=[*folders, key], id=mover.id if mover else 0):
            return found[0]
    return None


def that_said(db: Transaction, space: Space, body: bytes) -> list[NoteRecord]:
    """Knowledge notes that say exactly this, then those that once said or proposed it and are not live."""
    found = _select(
        db,
        """n.id IN (SELECT v.note_id FROM revisions v JOIN notes o ON o.id = v.note_id
            WHERE v.space_id = :space AND v.digest = :digest AND o.section = 'knowledge'
            AND (v.state = 'live' OR NOT o.live)) ORDER BY n.id""",
        space=space.id,
        digest=digest(body),
    )
    return sorted(found, key=lambda note: not note.live)


def count(db: Transaction, space: Space, section: str | None = None) -> int:
    sections = folders.inside(db, [space.id], "", len(paths.SECTIONS))
    return sections.get(section, 0) if section else sum(sections.values())


def stalest(db: Transaction, space: Space, limit: int) -> list[NoteRecord]:
    condition = "n.space_id = :space AND n.section = 'knowledge' AND n.live AND NOT n.pinned"
    return _select(db, f"{condition} ORDER BY n.touched LIMIT :limit", space=space.id, limit=limit)


def point_at(db: Transaction, note: NoteRecord, revision: Revision, event: int) -> None:
    content = revision.content
    moved = note.current is None or paths.fold(content.path) != note.key
    db.update(
        "notes",
        note.id,
        **{"place": place_in_thread(db, note.space_id, content.path)} if moved else {},
        dated=content.time or revision.created_at,
        current_number=revision.number,
        key=paths.fold(content.path),
        section=paths.section_of(content.path),
        live=not content.deleted,
        kind=content.kind,
        pinned=content.pinned,
        expires=content.expires,
        touched=event,
    )
    if note.live and (moved or content.deleted):
        folders.adjust(db, note.space_id, note.key, -1)
    if not content.deleted and (moved or not note.live):
        folders.adjust(db, note.space_id, paths.fold(content.path), 1)
    if note.live:
        db.execute("DELETE FROM refs WHERE note_id = :id", id=note.id)
    db.for_each("INSERT INTO refs VALUES (?, ?, ?)", [(note.id, ref, note.space_id) for ref in content.refs])


def place_in_thread(db: Transaction, space_id: int, path: str) -> int | None:
    """For a message, one number for its thread and its turn, so that the turns around it are one look-up away."""
    if paths.section_of(path) != "chat":
        return None
    first = int(digest(f"{space_id} {paths.fold(path).rpartition('/')[0]}".encode())[:10], 16) * TURNS + _MARGIN
    last = db.value(
        "SELECT max(place) FROM notes WHERE place >= :first AND place < :end",
        first=first,
        end=first + TURNS - 2 * _MARGIN,
    )
    return first if last is None else int(last) + 1


def move_unpublished(db: Transaction, note: NoteRecord, path: str) -> None:
    db.update("notes", note.id, key=paths.fold(path), section=paths.section_of(path))


def touch(db: Transaction, note: NoteRecord, event: int) -> None:
    db.update("notes", note.id, touched=event)


def remove_if_bare(db: Transaction, note: NoteRecord) -> None:
    sql = "DELETE FROM notes WHERE id = :id AND NOT EXISTS (SELECT 1 FROM revisions WHERE note_id = :id)"
    db.execute(sql, id=note.id)


def _select(db: Transaction, condition: str, **parameters: object) -> list[NoteRecord]:
    rows = db.all(f"{_SELECT} WHERE {condition}", **parameters)
    return [NoteRecord(id, uuid, space, key, current, bool(live)) for id, uuid, space, key, current, live in rows]
