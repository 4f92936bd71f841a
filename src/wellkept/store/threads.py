"""The messages that a thread has had."""

from collections.abc import Sequence
from typing import NamedTuple

from wellkept.model.content import digest
from wellkept.model.histories import mark
from wellkept.model.nouns import NoteRecord, Space
from wellkept.model.paths import fold
from wellkept.store.db.database import Transaction, starts_with


class Kept(NamedTuple):
    """A message, with the digest of its text as it was first logged. One that is not `live` is held or was deleted."""

    path: str
    speaker: str
    digest: str
    live: bool


def latest(db: Transaction, space: Space, folder: str, limit: int) -> list[Kept]:
    """Return a thread's last messages in order, but for those that an undo took back."""
    sql = f"""SELECT coalesce(c.path, v.path), v.speaker, v.digest, n.live FROM notes n
    JOIN revisions v ON v.note_id = n.id AND v.number = 1
    LEFT JOIN revisions c ON c.note_id = n.id AND c.number = n.current_number
    WHERE n.space_id = :space AND {starts_with("n.key", "folder")} AND v.state <> 'withdrawn'
    AND replace(substr(n.key, length(:folder) + 2), '/', '') = substr(n.key, length(:folder) + 2)
    AND (n.live OR c.id IS NULL OR (SELECT label FROM runs WHERE id = c.run_id) <> 'undo')
    ORDER BY n.id + 0 DESC LIMIT :limit"""
    rows = db.all(sql, space=space.id, folder=fold(folder), limit=limit)
    return [Kept(path, speaker, digest, bool(live)) for path, speaker, digest, live in reversed(rows)]


def last_erased(db: Transaction, space: Space, folder: str) -> list[str]:
    """Return the marks of the last two messages that a thread has lost to their age."""
    sql = "SELECT marks FROM erased_threads WHERE space_id = :space AND thread = :thread"
    return str(db.value(sql, space=space.id, thread=_key(folder)) or "").split()


def mark_erased(db: Transaction, space: Space, messages: Sequence[NoteRecord]) -> None:
    """Record where the erased part of each thread ends, before these messages are erased for their age."""
    sql = """INSERT INTO erased_threads VALUES (:space, :thread, :marks)
    ON CONFLICT (space_id, thread) DO UPDATE SET marks = excluded.marks"""
    for folder, new in _marks(db, messages).items():
        last = [*last_erased(db, space, folder), *new][-2:]
        db.execute(sql, space=space.id, thread=_key(folder), marks=" ".join(last))


def kept_out(db: Transaction, space: Space, folder: str) -> set[str]:
    """Return the marks of the messages that an owner has erased from a thread."""
    sql = "SELECT mark FROM erased_messages WHERE space_id = :space AND thread = :thread"
    return set(db.column(sql, space=space.id, thread=_key(folder)))


def keep_out(db: Transaction, space: Space, message: NoteRecord) -> None:
    """Record the mark of a message that an owner is about to erase."""
    rows = [(space.id, _key(folder), it) for folder, marks in _marks(db, [message]).items() for it in marks]
    db.for_each("INSERT INTO erased_messages VALUES (?, ?, ?) ON CONFLICT DO NOTHING", rows)


def _marks(db: Transaction, messages: Sequence[NoteRecord]) -> dict[str, list[str]]:
    """Return the marks of some messages in order, by their thread's folder."""
    sql = """SELECT n.key, v.speaker, v.digest FROM notes n JOIN revisions v ON v.note_id = n.id AND v.number = 1
    WHERE n.id IN :ids ORDER BY n.id"""
    marks: dict[str, list[str]] = {}
    for key, speaker, text_digest in db.all(sql, ids=[it.id for it in messages]):
        marks.setdefault(key.rpartition("/")[0], []).append(mark(key, speaker, text_digest))
    return marks


def _key(folder: str) -> str:
    return digest(fold(folder).encode())
