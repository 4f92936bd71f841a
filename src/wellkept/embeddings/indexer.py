"""Embedding new passages, with spaces taking turns. No transaction is open while the model runs."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING

from wellkept.model.content import opens_with
from wellkept.model.errors import WellkeptError
from wellkept.model.paths import section_of
from wellkept.model.policy import MAX_TEXT
from wellkept.store import vectors
from wellkept.store.db import locks
from wellkept.store.db.database import Database, Row, Transaction
from wellkept.store.vectors import Unembedded

if TYPE_CHECKING:
    from wellkept.embeddings.encoder import Encoder

STEP = 32
WRITE_DELAY = 1.0
"""Seconds for which writes gather, to share one commit, unless a search is waiting."""
_REST = 4
"""How many times as long as its last step the background work rests while it is pressed."""
_LOCK = ":vectors"
_THREADS = min(os.cpu_count() or 1, 4)

log = logging.getLogger("wellkept")


class Indexer:
    """Works through a model's queue, on a thread of its own or on the caller's.

    `running` is entered for each step. Processes that share a machine can set `turn` to a lock, and repeat no work.
    While `is_pressed` says that others need the processor, the background work takes one core, and rests between steps.
    """

    def __init__(self, database: Database, running: Callable[[], AbstractContextManager[object]]) -> None:
        self.turn: AbstractContextManager[object] = nullcontext()
        self.is_pressed: Callable[[], bool] = lambda: False
        self._database = database
        self._running = running
        self._state = threading.Condition()
        self._worker: threading.Thread | None = None
        self._wanted: set[int] = set()
        self._closed = self._locked_out = self._awaited = self._written = False
        self._steps = self._last_space = 0

    @property
    def is_working(self) -> bool:
        return self._worker is not None

    def start(self, encoder: "Encoder", first: Iterable[int] = ()) -> None:
        """Embed all that is queued, in the background, starting with the spaces whose row ids are `first`."""
        with self._state:
            self._wanted.update(first)
            self._written = True
            if self._worker is None and not self._closed:
                self._worker = threading.Thread(target=self._work, args=[encoder], name="wellkept-vectors", daemon=True)
                self._worker.start()

    def wait_for(self, encoder: "Encoder", spaces: list[int], through: int, deadline: float) -> None:
        """Wait until some spaces' passages are embedded up to an id, but not past `deadline`, nor for a writer."""
        while True:
            with self._state:
                steps, self._awaited = self._steps, True
                self.start(encoder, spaces)
                self._state.notify_all()
                while self._steps == steps:
                    if self._locked_out or not self._worker or not self._state.wait(deadline - time.monotonic()):
                        return
            with self._database.transaction() as db:
                if not vectors.backlog(db, encoder.fingerprint, spaces, 1, through).passages:
                    return

    def step(self, encoder: "Encoder") -> int:
        """Embed and commit up to `STEP` passages, and return how many."""
        with self._running(), self.turn:
            with self._database.transaction() as db:
                model = vectors.model_id(db, encoder.fingerprint)
            if model is None:
                with self._writing(locks.STORE) as db:
                    model = vectors.add_model(db, encoder.fingerprint)
            with self._database.transaction() as db:
                passages = self._next(db, model)
                notes = vectors.sources(db, list({it.note for it in passages})) if passages else {}
            if not passages:
                return 0
            made = _embed(encoder, passages, notes, 1 if self.is_pressed() else _THREADS)
            with self._writing(_LOCK) as db:
                left = vectors.add(db, model, made)
        if left:  # A writer is busy with them.
            self._written = True
            time.sleep(locks.MOMENT)
        return len(made) - left

    def close(self) -> None:
        with self._state:
            self._closed, worker = True, self._worker
            self._state.notify_all()
        if worker:
            worker.join()

    def _next(self, db: Transaction, model: int) -> list[Unembedded]:
        """Return a step's passages: up to half from spaces that are being searched, and the rest from each in turn."""
        with self._state:
            wanted, self._wanted = self._wanted, set()
        found: dict[int, Unembedded] = {}
        for space in wanted:
            if room := STEP // 2 - len(found):
                found |= {it.id: it for it in vectors.unembedded(db, model, space, room)}
        seen = set()
        while len(found) < STEP:
            space = vectors.next_space(db, model, self._last_space) or vectors.next_space(db, model, 0) or 0
            if not space or space in seen:
                break
            seen.add(space)
            self._last_space, taken = space, sum(it.space == space for it in found.values())
            found |= {it.id: it for it in vectors.unembedded(db, model, space, STEP - len(found) + taken)}
        return sorted(found.values())

    @contextmanager
    def _writing(self, lock: str) -> Iterator[Transaction]:
        """Yield a transaction that writes. While it is kept waiting for its lock, no search waits for it."""
        with ExitStack() as stack:
            until, db = locks.deadline(), None
            while db is None:
                try:
                    with locks.waiting_at_most(5 if self._locked_out else locks.MOMENT):
                        db = stack.enter_context(self._database.transaction(write=True, locks=[lock], background=True))
                except locks.Busy:
                    if self._closed or time.monotonic() >= until:
                        raise
                finally:
                    with self._state:
                        self._locked_out = db is None and time.monotonic() < until
                        self._state.notify_all()
            yield db

    def _work(self, encoder: "Encoder") -> None:
        count, took = 0, 0.0
        try:
            while True:
                with self._state:
                    if count < STEP or self.is_pressed():
                        rest = _REST * took if self.is_pressed() else 0
                        self._state.wait_for(lambda: self._awaited or self._closed, max(rest, WRITE_DELAY))
                    self._awaited = self._written = False
                    if self._closed:
                        break
                started, count = time.monotonic(), self.step(encoder)
                took = min(time.monotonic() - started, 1)
                with self._state:
                    self._steps += bool(count)
                    self._state.notify_all()
                    if not (count or self._written):
                        self._worker = None
                        return
        except WellkeptError as error:
            log.warning("Vectors are behind: %s", error)
        finally:
            with self._state:
                if self._worker is threading.current_thread():
                    self._worker = None
                self._state.notify_all()


def _embed(
    encoder: "Encoder", passages: list[Unembedded], notes: dict[int, Row], threads: int
) -> list[tuple[Unembedded, bytes, bytes, int]]:
    from concurrent.futures import ThreadPoolExecutor

    from wellkept.embeddings.embedding import pack

    def embed(passage: Unembedded) -> tuple[Unembedded, bytes, bytes, int]:
        note = notes[passage.note]
        embedding = encoder.encode(_text(passage, note), message=section_of(note[0]) == "chat")
        return passage, embedding.signs.tobytes(), pack(embedding.words).tobytes(), embedding.stated

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(embed, passages))


def _text(passage: Unembedded, note: Row) -> str:
    """Return the text to embed for a passage. A message's omits its speaker, whose name would outweigh it."""
    path, title, description, body = note
    text: str = body[:MAX_TEXT].decode(errors="replace")[passage.start : passage.start + passage.size]
    if section_of(path) == "chat":
        return text
    heading = "" if opens_with(text, title) else title
    return ". ".join(filter(None, [heading, "" if passage.start else description, text]))
