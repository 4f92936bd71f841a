"""Notes: a stable id at a path, pointing at its current revision."""

from uuid import uuid4

from wellkept.model import metadata, paths
from wellkept.model.content import Content, digest
from wellkept.model.handles import SHORT_ID
from wellkept.model.nouns import NoteRecord, Revision, Space
from wellkept.model.rules import is_rule
from wellkept.store import folders
from wellkept.store.db.database import Row, Transaction, id_starts_with, starts_with
from wellkept.store.listing import LIVE

TURNS = 2**22
"""How many values of `place` each thread has for its turns."""
_MARGIN = 8


def add(db: Transaction, space: Space, path: str, uuid: str | None = None) -> NoteRecord:
    """Insert and return a note that has no revision yet. No other note's id starts as a new `uuid` does."""
    key, is_new = paths.fold(path), uuid is None
    while uuid is None or (is_new and with_id(db, uuid[:SHORT_ID])):
        uuid = str(uuid4())
    id = db.insert("notes", uuid=uuid, space_id=space.id, key=key, section=paths.section_of(path))
    return NoteRecord(id, uuid, space.id, key, None, False)


def get(db: Transaction, id: int) -> NoteRecord:
    return _select(db, "n.id = :id", id=id)[0]


def spaces_of(db: Transaction, ids: list[int]) -> list[str]:
    return db.column("SELECT name FROM spaces WHERE id IN (SELECT space_id FROM notes WHERE id IN :ids)", ids=ids)


def with_id(db: Transaction, uuid: str) -> list[NoteRecord]:
    """Return the notes, in any space, whose UUID is or starts with this."""
    return _select(db, id_starts_with("n.uuid", "uuid"), uuid=uuid)


def with_ids(db: Transaction, uuids: list[str]) -> list[NoteRecord]:
    """Return those of these notes that are still there."""
    return _select(db, "n.uuid IN :uuids", uuids=uuids)


def all_at(db: Transaction, space: Space, path: str) -> list[NoteRecord]:
    """Return the live note at a path, then any that were deleted or only proposed there, newest first."""
    found = _select(db, "n.space_id = :space AND n.key = :key ORDER BY n.id DESC", space=space.id, key=paths.fold(path))
    return sorted(found, key=lambda note: not note.live)


def at(db: Transaction, space: Space, path: str) -> NoteRecord | None:
    """Return the live note at a path, or else the newest that was deleted or proposed there, or None."""
    return next(iter(all_at(db, space, path)), None)


def under(db: Transaction, space: Space, prefix: str, *, only_live: bool = True) -> list[NoteRecord]:
    """Return the notes at a path or below it, in order of path."""
    live = "n.live" if only_live else "TRUE"
    condition = f"n.space_id = :space AND {live} AND (n.key = :key OR {starts_with('n.key', 'key')}) ORDER BY n.key"
    return _select(db, condition, space=space.id, key=paths.fold(prefix))


def after(db: Transaction, space_ids: list[int], id: int, limit: int) -> list[NoteRecord]:
    """Return the next notes after a row id, live or not, in order of id."""
    condition = "n.space_id IN :spaces AND n.id > :id ORDER BY n.id LIMIT :limit"
    return _select(db, condition, spaces=space_ids, id=id, limit=limit)


def in_the_way(db: Transaction, space: Space, path: str, mover: NoteRecord | None) -> NoteRecord | None:
    """Return a live note, other than `mover`, at `path`, below it or in place of one of its folders, or None.

    No file system could hold such a note beside one at `path`.
    """
    key = paths.fold(path)
    keys = [*paths.parents(key), key]
    first = "(SELECT id FROM notes WHERE space_id = :space AND {} AND live = TRUE AND id <> :id LIMIT 1)"
    condition = f"n.id = coalesce({first.format('key IN :keys')}, {first.format(starts_with('key', 'key'))})"
    return next(iter(_select(db, condition, space=space.id, key=key, keys=keys, id=mover.id if mover else 0)), None)


def with_body(db: Transaction, space: Space, body: bytes) -> list[NoteRecord]:
    """Return the live knowledge notes with exactly this body, then those not live that once had or proposed it."""
    condition = """n.id IN (SELECT v.note_id FROM revisions v JOIN notes o ON o.id = v.note_id
        WHERE v.space_id = :space AND v.digest = :digest AND o.section = 'knowledge'
        AND (v.state = 'live' OR NOT o.live)) ORDER BY n.id"""
    found = _select(db, condition, space=space.id, digest=digest(body))
    return sorted(found, key=lambda note: not note.live)


def count(db: Transaction, space: Space, section: str | None = None) -> int:
    """Return how many live notes a space has, in one section or in all."""
    sections = folders.inside(db, [space.id], "", len(paths.SECTIONS))
    return sections.get(section, 0) if section else sum(sections.values())


def stalest(db: Transaction, space: Space, limit: int) -> list[NoteRecord]:
    """Return a space's unpinned live knowledge notes, the one untouched longest first."""
    condition = "n.space_id = :space AND n.section = 'knowledge' AND n.live AND NOT n.pinned"
    return _select(db, f"{condition} ORDER BY n.touched LIMIT :limit", space=space.id, limit=limit)


def labelled(db: Transaction, space: Space, terms: list[str]) -> list[Row]:
    """Return the row id, path, title and front matter of the live notes whose first passage has any of the terms.

    That passage has the terms of all three. Messages and working state are left out, since nothing links to them.
    """
    sql = f"""SELECT n.id, v.path, v.title, v.front_matter FROM {LIVE} WHERE n.id IN (
        SELECT q.note_id FROM postings t JOIN passages q ON q.id = t.passage_id
        WHERE t.space_id = :space AND t.term IN :terms AND q.start = 0
    ) AND n.section <> 'kv' AND v.speaker = '' ORDER BY n.key"""
    return db.all(sql, space=space.id, terms=terms)


def point_at(db: Transaction, note: NoteRecord, revision: Revision, event: int) -> None:
    """Make a revision the note's current one as of an event, and update its refs and the folders' counts to match."""
    content = revision.content
    key = paths.fold(content.path)
    moved = note.current is None or key != note.key
    place = {"place": place_in_thread(db, note.space_id, content.path)} if moved else {}
    db.update(
        "notes",
        note.id,
        **place,
        dated=revision.stated_at if revision.imported else content.time or revision.created_at,
        current_number=revision.number,
        key=key,
        section=paths.section_of(content.path),
        live=not content.deleted,
        kind=content.kind,
        pinned=content.pinned,
        is_rule=is_rule(content),
        expires=content.expires,
        pairs=metadata.pairs(content.metadata),
        touched=event,
    )
    _rekey_drafts(db, note, key)
    if note.live and (moved or content.deleted):
        folders.adjust(db, note.space_id, note.key, -1)
    if not content.deleted and (moved or not note.live):
        folders.adjust(db, note.space_id, key, 1)
    if note.live:
        db.execute("DELETE FROM refs WHERE note_id = :id", id=note.id)
    db.for_each("INSERT INTO refs VALUES (?, ?, ?)", [(note.id, ref, note.space_id) for ref in content.refs])


def place_in_thread(db: Transaction, space_id: int, path: str) -> int | None:
    """Return the number for the next turn of a message's thread, or None if the path is not a message's.

    A thread's turns have consecutive numbers, so those around one are a single look-up away.
    """
    if paths.section_of(path) != "chat":
        return None
    thread = paths.fold(path).rpartition("/")[0]
    first = int(digest(f"{space_id} {thread}".encode())[:10], 16) * TURNS + _MARGIN
    sql = "SELECT max(place) FROM notes WHERE place >= :first AND place < :end"
    last = db.value(sql, first=first, end=first + TURNS - 2 * _MARGIN)
    return first if last is None else int(last) + 1


def move_unpublished(db: Transaction, note: NoteRecord, path: str) -> None:
    db.update("notes", note.id, key=paths.fold(path), section=paths.section_of(path))
    _rekey_drafts(db, note, paths.fold(path))


def mark_rule(db: Transaction, note: NoteRecord, content: Content) -> None:
    """Record whether a note's live content is a standing rule, as `point_at` does."""
    db.execute(
        "UPDATE notes SET is_rule = :rule WHERE id = :id AND is_rule <> :rule", rule=is_rule(content), id=note.id
    )


def touch(db: Transaction, note: NoteRecord, event: int) -> None:
    """Make a note as recent as this event, without a new revision."""
    db.update("notes", note.id, touched=event)


def remove_if_empty(db: Transaction, note: NoteRecord) -> None:
    sql = "DELETE FROM notes WHERE id = :id AND NOT EXISTS (SELECT 1 FROM revisions WHERE note_id = :id)"
    db.execute(sql, id=note.id)


def _rekey_drafts(db: Transaction, note: NoteRecord, key: str) -> None:
    """Let the revisions of a note that have never been live be found at its new key."""
    if key != note.key:
        sql = "UPDATE revisions SET note_key = :key WHERE note_id = :id AND published IS NULL"
        db.execute(sql, key=key, id=note.id)


def _select(db: Transaction, condition: str, **parameters: object) -> list[NoteRecord]:
    sql = f"SELECT n.id, n.uuid, n.space_id, n.key, n.current_number, n.live FROM notes n WHERE {condition}"
    rows = db.all(sql, **parameters)
    return [NoteRecord(id, uuid, space, key, current, bool(live)) for id, uuid, space, key, current, live in rows]
