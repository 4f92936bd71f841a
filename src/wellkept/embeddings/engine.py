"""The model's life in one process: loaded by the first search, and from then on keeping the vectors up by itself."""

import atexit
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeVar

from wellkept.embeddings import hub, indexer
from wellkept.model.errors import Unavailable, WellkeptError
from wellkept.store import vectors
from wellkept.store.db.database import Database

if TYPE_CHECKING:  # A hook searches by keyword alone, and has no time to import numpy.
    from wellkept.embeddings.embedding import Embedding
    from wellkept.embeddings.encoder import Encoder
    from wellkept.embeddings.nearest import Nearest

T = TypeVar("T")

LONGEST_WAIT = 2.0
"""Seconds that a process's first search waits for missing vectors. It is how a user of the CLI alone gets them."""
SMALL_BACKLOG = 64
"""Any search waits for up to so many passages, so that a note just written is found by meaning."""
AFTER_A_WRITE = 1.0
RETRY_AFTER = 300.0

log = logging.getLogger("wellkept")


@dataclass(frozen=True, slots=True)
class Sense:
    """What a model made of the question, before the transaction began, and the way to that model's vectors."""

    embedding: "Embedding"
    model: int
    nearest: "Nearest"


class Engine:
    def __init__(self, database: Database, model: str | None) -> None:
        self.model = model
        self._database = database
        self._encoder: Encoder | None = None
        self._failure: tuple[float, str] | None = None
        self._loading, self._stepping = threading.Lock(), threading.Lock()
        self._worker: threading.Thread | None = None
        self._state = threading.Condition()
        self._hurry = self._closed = self._searched = False
        self._read = 0

    def read(self, query: str) -> tuple[Sense | None, str | None]:
        """What the model makes of a question, and what the user should know if that is less than usual."""
        try:
            encoder = self._load()
            if not encoder.understands(query):
                return None, f"Searched by keyword only: {self.model} reads English. A multilingual model can be set."
            embedding = self._guarded(lambda: encoder.encode(query))
        except Unavailable as error:
            return None, f"Searched by keyword only: {error}"
        model, behind = self._backlog(encoder, SMALL_BACKLOG + 1)
        if behind:
            self._wait_for(0 if behind > SMALL_BACKLOG and self._searched else self._backlog(encoder)[1])
            model, behind = self._backlog(encoder)
        self._searched = True
        notice = f"{behind} passages can be found by keyword only so far. `wellkept reindex` finishes them now."
        return Sense(embedding, model, self._nearest) if model else None, notice if behind else None

    def catch_up(self, seconds: float) -> tuple[int, int]:
        """Read passages for about so long. Returns how many were read, and how many are left."""
        encoder, done, deadline = self._load(retry=True), 0, time.monotonic() + seconds
        while read := self._step(encoder):
            done += read
            if time.monotonic() > deadline:
                break
        return done, self._backlog(encoder)[1]

    def written(self) -> None:
        """A process that has never searched leaves its notes' vectors to the next one that does."""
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

                model, self._nearest = self.model, Nearest()
                self._encoder = self._guarded(lambda: Encoder(*(hub.find(model) or hub.download(model))))
                # Python must not tear the runtime down under a thread that is inside it.
                atexit.register(self.close)
            self._failure = None
            return self._encoder

    def _guarded(self, use_model: Callable[[], T]) -> T:
        """A model is someone else's file run by native code, and can fail in any way."""
        try:
            return use_model()
        except WellkeptError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
            problem = f"the model {self.model} cannot be used ({cause}). Check WELLKEPT_EMBEDDINGS and the network."
            self._failure = (time.monotonic(), problem)
            raise Unavailable(problem) from error

    def _backlog(self, encoder: "Encoder", most: int | None = None) -> tuple[int | None, int]:
        with self._database.transaction() as db:
            model, through = vectors.progress(db, encoder.fingerprint)
            return model, vectors.count_after(db, through, most)

    def _step(self, encoder: "Encoder") -> int:
        with self._stepping:
            return self._guarded(lambda: indexer.step(self._database, encoder))

    def _wait_for(self, passages: int) -> None:
        """Not for the worker to finish: while others keep writing, it never does."""
        with self._state:
            target, self._hurry = self._read + passages, True
            self._start()
            self._state.notify_all()
            self._state.wait_for(lambda: self._read >= target or self._worker is None, LONGEST_WAIT)

    def _start(self) -> None:
        with self._state:
            if self._worker is None and not self._closed:
                self._worker = threading.Thread(target=self._work, name="wellkept-vectors", daemon=True)
                self._worker.start()

    def _work(self) -> None:
        try:
            with self._state:  # Unless a search is waiting, writes gather for a moment, and share one commit.
                self._state.wait_for(lambda: self._hurry or self._closed, AFTER_A_WRITE)
            while self._encoder and not self._closed and (read := self._step(self._encoder)):
                with self._state:
                    self._read += read
                    self._state.notify_all()
                    if read < indexer.STEP:
                        self._hurry = False
                        self._state.wait_for(lambda: self._hurry or self._closed, AFTER_A_WRITE)
        except WellkeptError as error:
            log.warning("Vectors are behind: %s", error)
        finally:
            with self._state:
                self._worker, self._hurry = None, False
                self._state.notify_all()
