"""The messages that a thread has had."""

from typing import NamedTuple

from wellkept.model.nouns import Space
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
    AND (n.live OR c.id IS NULL OR (SELECT label FROM runs WHERE id = c.run_id) <> 'undo')
    ORDER BY n.id + 0 DESC LIMIT :limit"""
    rows = db.all(sql, space=space.id, folder=fold(folder), limit=limit)
    found = (Kept(path, speaker, digest, bool(live)) for path, speaker, digest, live in reversed(rows))
    return [it for it in found if fold(it.path).rpartition("/")[0] == fold(folder)]
