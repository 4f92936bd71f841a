"""Reading a space's rows as they are, to compare them with what they should be, and clearing what is derived."""

from collections import Counter
from collections.abc import Iterator

from wellkept.model.content import Content, digest
from wellkept.model.nouns import NoteRecord
from wellkept.store import bodies, notes, revisions
from wellkept.store.db.database import Row, Transaction


def broken_history(db: Transaction, note: NoteRecord) -> str | None:
    """Return the first fault in a note's revisions, in words, or None if they are sound."""
    sql = """SELECT v.number, v.state, v.published, e.revision, v.size, v.digest, v.successor, v.shared_head,
        v.shared_tail, v.body
    FROM revisions v LEFT JOIN events e ON e.seq = v.published AND e.note = :uuid
    WHERE v.note_id = :id ORDER BY v.number DESC"""
    rows = db.all(sql, id=note.id, uuid=note.uuid)
    if [number for number, state, *_ in rows if state == "live"] != ([note.current] if note.current else []):
        return "it does not point at its one live revision"
    wanted = Counter(successor for *_, successor, _, _, _ in rows)
    known: dict[int, bytes] = {}
    for number, _, published, announced, size, key, successor, head, tail, body in rows:
        if published and announced != number:
            return f"no event put revision {number} live"
        if successor in known:
            body = bodies.step_back(known[successor], head, tail, body)
            wanted[successor] -= 1
            if not wanted[successor]:  # Or a long history would be held in memory, whole.
                del known[successor]
        elif successor is not None:
            body = bodies.rebuild(db, note.id, number)
        if (len(body), digest(body)) != (size, key):
            return f"the text of revision {number} is not what was written"
        if wanted[number]:
            known[number] = body
    return None


def columns(db: Transaction, note: NoteRecord) -> Row:
    """Return a note's stored key, section, live, kind, pinned and expires."""
    return db.all("SELECT key, section, live, kind, pinned, expires FROM notes WHERE id = :id", id=note.id)[0]


def refs(db: Transaction, note: NoteRecord) -> list[str]:
    return db.column("SELECT ref FROM refs WHERE note_id = :id", id=note.id)


def passages(db: Transaction, note: NoteRecord) -> list[Row]:
    """Return the id, start, size and terms of each of a note's passages, in order."""
    return db.all("SELECT id, start, size, terms FROM passages WHERE note_id = :id ORDER BY start", id=note.id)


def postings(db: Transaction, space: int) -> Iterator[Row]:
    """Yield the term, passage id and weight of each of a space's postings."""
    yield from db.execute("SELECT term, passage_id, weight FROM postings WHERE space_id = :space", space=space)


def folders(db: Transaction, space: int) -> dict[str, int]:
    """Return the stored count of notes of each folder, by its path."""
    rows = db.all("SELECT parent, name, notes FROM folders WHERE space_id = :space", space=space)
    return {f"{parent}/{name}".lstrip("/"): count for parent, name, count in rows}


def lacks_vectors(db: Transaction, space: int) -> bool:
    """Whether one of a space's passages has no vector of some model, and is not queued for one."""
    sql = """SELECT 1 FROM notes n JOIN passages p ON p.note_id = n.id CROSS JOIN models m
    WHERE n.space_id = :space AND NOT EXISTS (SELECT 1 FROM vectors WHERE passage_id = p.id AND model_id = m.id)
    AND NOT EXISTS (SELECT 1 FROM unembedded WHERE passage_id = p.id AND model_id = m.id) LIMIT 1"""
    return db.one(sql, space=space) is not None


def clear_derived(db: Transaction, space: int) -> None:
    """Delete a space's postings, refs, folder counts and passages, which can be rebuilt from its revisions."""
    for table in ("postings", "refs", "folders"):
        db.execute(f"DELETE FROM {table} WHERE space_id = :space", space=space)
    db.execute("DELETE FROM passages WHERE note_id IN (SELECT id FROM notes WHERE space_id = :space)", space=space)
    db.update("spaces", space, passages=0)


def count(db: Transaction) -> int:
    """Return how many notes the store has, deleted and held ones included."""
    return db.number("SELECT count(*) FROM notes")


def note_ids(db: Transaction, space: int) -> list[int]:
    return sorted(db.column("SELECT id FROM notes WHERE space_id = :space", space=space))


def live_notes(db: Transaction, space: int) -> Iterator[tuple[NoteRecord, Content]]:
    """Yield each live note of a space with its content, oldest first. One whose revision is missing is left out."""
    for id in note_ids(db, space):
        note = notes.get(db, id)
        if note.live and (current := revisions.find(db, id, note.current or 0)):
            yield note, current.content


def touched(db: Transaction, note: NoteRecord) -> int:
    """Return the number of the last event that published or reaffirmed a note."""
    return db.number("SELECT touched FROM notes WHERE id = :id", id=note.id)
