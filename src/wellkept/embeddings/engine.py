"""The embedding model in one process: the first search loads it, and a background thread then embeds new passages."""

import atexit
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wellkept.embeddings import hub, indexer
from wellkept.model.errors import Unavailable, WellkeptError
from wellkept.store import vectors
from wellkept.store.db.database import Database

if TYPE_CHECKING:  # A hook searches by keyword alone, and has no time to import numpy.
    from wellkept.embeddings.embedding import Embedding
    from wellkept.embeddings.encoder import Encoder
    from wellkept.embeddings.nearest import Nearest

BACKLOG_TIMEOUT = 2.0
"""Seconds that a process's first search waits for missing vectors. It is how a user of the CLI alone gets them."""
SMALL_BACKLOG = 64
"""Any search waits for up to so many passages, so that a note just written is found by meaning."""
WRITE_DELAY = 1.0
RETRY_AFTER = 300.0

log = logging.getLogger("wellkept")


@dataclass(frozen=True, slots=True)
class EmbeddedQuery:
    """A query's embedding, made before the transaction began, with its model's row id and nearest-neighbour index."""

    embedding: "Embedding"
    model: int
    nearest: "Nearest"


class Engine:
    """Embeds a store's queries and passages with `model`, which is None when embeddings are off."""

    def __init__(self, database: Database, model: str | None) -> None:
        self.model = model
        self._database = database
        self._encoder: Encoder | None = None
        self._failure: tuple[float, str] | None = None
        self._loading, self._stepping = threading.Lock(), threading.Lock()
        self._worker: threading.Thread | None = None
        self._state = threading.Condition()
        self._search_waiting = self._closed = self._searched = False
        self._embedded = 0

    def embed_query(self, query: str) -> tuple[EmbeddedQuery | None, str | None]:
        """Return a query's embedding or None, and any notice. It may fetch the model, and wait for missing vectors."""
        try:
            encoder = self._load()
            if not encoder.understands(query):
                return None, f"Searched by keyword only: {self.model} reads English. A multilingual model can be set."
            with self._model_errors():
                embedding = encoder.encode(query)
        except Unavailable as error:
            return None, f"Searched by keyword only: {error}"
        model, behind = self._backlog(encoder, SMALL_BACKLOG + 1)
        if behind:
            self._wait_for(0 if behind > SMALL_BACKLOG and self._searched else self._backlog(encoder)[1])
            model, behind = self._backlog(encoder)
        self._searched = True
        notice = f"{behind} passages can be found by keyword only so far. `wellkept reindex` finishes them now."
        return EmbeddedQuery(embedding, model, self._nearest) if model else None, notice if behind else None

    def catch_up(self, seconds: float) -> tuple[int, int]:
        """Embed passages for about `seconds`. Return how many were embedded, and how many are left."""
        encoder, done, deadline = self._load(retry=True), 0, time.monotonic() + seconds
        while count := self._step(encoder):
            done += count
            if time.monotonic() > deadline:
                break
        return done, self._backlog(encoder)[1]

    def after_write(self) -> None:
        """Start embedding new passages if the model is loaded. Otherwise the next process that searches will."""
        if self._encoder:
            self._start()

    def close(self) -> None:
        with self._state:
            self._closed, worker = True, self._worker
            self._state.notify_all()
        if worker:
            worker.join()
        atexit.unregister(self.close)

    def _load(self, *, retry: bool = False) -> "Encoder":
        """Return the encoder, downloaded if need be, or raise `Unavailable`. `retry` ignores a recent failure."""
        if self.model is None:
            raise Unavailable("WELLKEPT_EMBEDDINGS is off.")
        with self._loading:
            if self._failure and not retry and time.monotonic() < self._failure[0] + RETRY_AFTER:
                raise Unavailable(self._failure[1])
            if self._encoder is None:
                if not hub.has_runtime():
                    raise Unavailable(hub.NO_RUNTIME)
                from wellkept.embeddings.encoder import Encoder
                from wellkept.embeddings.nearest import Nearest

                self._nearest = Nearest()
                with self._model_errors():
                    self._encoder = Encoder(*(hub.find(self.model) or hub.download(self.model)))
                # Python must not tear the runtime down under a thread that is inside it.
                atexit.register(self.close)
            self._failure = None
            return self._encoder

    @contextmanager
    def _model_errors(self) -> Iterator[None]:
        """Raise what the runtime or the hub raises as `Unavailable`, and put off loading again for `RETRY_AFTER`."""
        try:
            yield
        except WellkeptError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
            problem = f"the model {self.model} cannot be used ({cause}). Check WELLKEPT_EMBEDDINGS and the network."
            self._failure = (time.monotonic(), problem)
            raise Unavailable(problem) from error

    def _backlog(self, encoder: "Encoder", most: int | None = None) -> tuple[int | None, int]:
        """Return the model's row id, if it has one yet, and how many passages it has to embed, up to `most`."""
        with self._database.transaction() as db:
            model, through = vectors.progress(db, encoder.fingerprint)
            return model, vectors.count_after(db, through, most)

    def _step(self, encoder: "Encoder") -> int:
        with self._stepping, self._model_errors():
            return indexer.step(self._database, encoder)

    def _wait_for(self, passages: int) -> None:
        """Wait briefly for so many passages to be embedded. The worker may never finish while others write."""
        with self._state:
            target, self._search_waiting = self._embedded + passages, True
            self._start()
            self._state.notify_all()
            self._state.wait_for(lambda: self._embedded >= target or self._worker is None, BACKLOG_TIMEOUT)

    def _start(self) -> None:
        with self._state:
            if self._worker is None and not self._closed:
                self._worker = threading.Thread(target=self._work, name="wellkept-vectors", daemon=True)
                self._worker.start()

    def _work(self) -> None:
        try:
            with self._state:  # Unless a search is waiting, writes gather for a moment, and share one commit.
                self._state.wait_for(lambda: self._search_waiting or self._closed, WRITE_DELAY)
            while self._encoder and not self._closed and (count := self._step(self._encoder)):
                with self._state:
                    self._embedded += count
                    self._state.notify_all()
                    if count < indexer.STEP:
                        self._search_waiting = False
                        self._state.wait_for(lambda: self._search_waiting or self._closed, WRITE_DELAY)
        except WellkeptError as error:
            log.warning("Vectors are behind: %s", error)
        finally:
            with self._state:
                self._worker, self._search_waiting = None, False
                self._state.notify_all()
