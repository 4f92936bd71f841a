"""Giving passages their vectors. No transaction is open while the model runs, so no write ever waits for it."""

import os
from typing import TYPE_CHECKING

from wellkept.model.paths import section_of
from wellkept.model.policy import MAX_TEXT
from wellkept.store import vectors
from wellkept.store.db.database import Database, Row
from wellkept.store.vectors import Unread

if TYPE_CHECKING:
    from wellkept.embeddings.encoder import Encoder

STEP = 32
_THREADS = min(os.cpu_count() or 1, 4)


def step(database: Database, encoder: "Encoder") -> int:
    """Read the next few passages, and say how many there were. Each step is kept, so any may be the last."""
    from concurrent.futures import ThreadPoolExecutor

    from wellkept.embeddings.embedding import pack

    with database.transaction() as db:
        through = vectors.progress(db, encoder.fingerprint).through
        unread = vectors.unread(db, through, STEP)
        notes = vectors.sources(db, list({passage.note for passage in unread}))

    def read(passage: Unread) -> tuple[int, bytes, bytes, int]:
        note = notes[passage.note]
        embedding = encoder.encode(_text(passage, note), message=section_of(note[0]) == "chat")
        return passage.id, embedding.signs.tobytes(), pack(embedding.words).tobytes(), embedding.stated

    if unread:
        with ThreadPoolExecutor(_THREADS) as pool:
            found = list(pool.map(read, unread))
        with database.transaction(write=True) as db:
            vectors.add(db, encoder.fingerprint, through, found)
    return len(unread)


def _text(passage: Unread, note: Row) -> str:
    """A message is read without its speaker, whose name would outweigh what a short one says."""
    path, title, description, body = note
    text: str = body[:MAX_TEXT].decode(errors="replace")[passage.start : passage.start + passage.size]
    if section_of(path) == "chat":
        return text
    heading = "" if text.lstrip("#>*- \n").startswith(title.rstrip("…")) else title
    return ". ".join(filter(None, [heading, "" if passage.start else description, text]))
