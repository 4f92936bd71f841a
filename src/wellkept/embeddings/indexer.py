"""Embedding passages. No transaction is open while the model runs, so no write ever waits for it."""

import os
from typing import TYPE_CHECKING

from wellkept.model.content import opens_with
from wellkept.model.paths import section_of
from wellkept.model.policy import MAX_TEXT
from wellkept.store import vectors
from wellkept.store.db.database import Database, Row
from wellkept.store.vectors import Unembedded

if TYPE_CHECKING:
    from wellkept.embeddings.encoder import Encoder

STEP = 32
_THREADS = min(os.cpu_count() or 1, 4)


def step(database: Database, encoder: "Encoder") -> int:
    """Embed and commit the next `STEP` passages at most, and return how many there were."""
    from concurrent.futures import ThreadPoolExecutor

    from wellkept.embeddings.embedding import pack

    with database.transaction() as db:
        through = vectors.progress(db, encoder.fingerprint).through
        unread = vectors.unembedded(db, through, STEP)
        notes = vectors.sources(db, list({passage.note for passage in unread}))

    def embed(passage: Unembedded) -> tuple[int, bytes, bytes, int]:
        note = notes[passage.note]
        embedding = encoder.encode(_text(passage, note), message=section_of(note[0]) == "chat")
        return passage.id, embedding.signs.tobytes(), pack(embedding.words).tobytes(), embedding.stated

    if unread:
        with ThreadPoolExecutor(_THREADS) as pool:
            found = list(pool.map(embed, unread))
        with database.transaction(write=True) as db:
            vectors.add(db, encoder.fingerprint, through, found)
    return len(unread)


def _text(passage: Unembedded, note: Row) -> str:
    """Return the text to embed for a passage. A message's omits its speaker, whose name would outweigh it."""
    path, title, description, body = note
    text: str = body[:MAX_TEXT].decode(errors="replace")[passage.start : passage.start + passage.size]
    if section_of(path) == "chat":
        return text
    heading = "" if opens_with(text, title) else title
    return ". ".join(filter(None, [heading, "" if passage.start else description, text]))
