"""The embedding model in one process: the first search loads it, and a background thread then embeds new passages."""

import atexit
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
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
IDLE_SECONDS = 900.0
"""How long an engine that releases its model keeps it after its last use."""

log = logging.getLogger("wellkept")
_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


@contextmanager
def waiting_until(deadline: float) -> Iterator[None]:
    """Have this thread's queries wait for the model and for vectors only until a time of the monotonic clock."""
    before = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(before)


@dataclass(frozen=True, slots=True)
class EmbeddedQuery:
    """A query's embedding, made before the transaction began, with its model's row id and nearest-neighbour index."""

    embedding: "Embedding"
    model: int
    nearest: "Nearest"
    understands: Callable[[str], bool]
    """Whether the model reads a text's script. If not, the text's vector means nothing."""


class Engine:
    """Embeds a store's queries and passages with `model`, which is None when embeddings are off."""

    def __init__(self, database: Database, model: str | None) -> None:
        self.model = model
        self._database = database
        self._encoder: Encoder | None = None
        self._failure: tuple[float, str] | None = None
        self._loading, self._stepping = threading.Lock(), threading.Lock()
        self._worker: threading.Thread | None = None
        self._preloading = False
        self._used_at = time.monotonic()
        self._state = threading.Condition()
        self._search_waiting = self._closed = self._searched = False
        self._embedded = 0

    def embed_query(self, query: str) -> tuple[EmbeddedQuery | None, str | None]:
        """Return a query's embedding or None, and any notice. It may fetch the model, and wait for missing vectors."""
        try:
            encoder = self._load() if (deadline := _deadline.get()) is None else self._wait_for_model(deadline)
            if not encoder.understands(query):
                return None, f"Searched by keyword only: {self.model} reads English. A multilingual model can be set."
            with self._model_errors(put_off=False):  # The fault may be this query's alone.
                embedding = encoder.encode_query(query)
        except Unavailable as error:
            return None, f"Searched by keyword only: {error}"
        model, behind = self._backlog(encoder, SMALL_BACKLOG + 1)
        if behind:
            self._wait_for(0 if behind > SMALL_BACKLOG and self._searched else self._backlog(encoder)[1])
            model, behind = self._backlog(encoder)
        self._searched = True
        notice = f"{behind} passages can be found by keyword only so far. `wellkept reindex` finishes them now."
        embedded = EmbeddedQuery(embedding, model, self._nearest, encoder.understands) if model else None
        return embedded, notice if behind else None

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

    @property
    def is_loaded(self) -> bool:
        return self._encoder is not None

    def preload(self) -> None:
        """Load the model and embed new passages in the background, so that a later query need not wait."""
        with self._state:
            self._used_at = time.monotonic()
            if self._encoder:
                self._start()
            elif self.model and not self._preloading:
                self._preloading = True
                threading.Thread(target=self._preload, name="wellkept-model", daemon=True).start()

    def release_when_idle(self) -> None:
        """From now on, free the model's memory whenever it has gone unused for `IDLE_SECONDS`."""
        threading.Thread(target=self._watch_idleness, name="wellkept-idle", daemon=True).start()

    def close(self) -> None:
        with self._state:
            self._closed, worker = True, self._worker
            self._state.notify_all()
        if worker:
            worker.join()
        with self._stepping:  # The model may be half loaded.
            atexit.unregister(self.close)

    def _preload(self) -> None:
        try:
            with suppress(Unavailable):  # The next query says why.
                self._load()
                self._start()
        finally:
            with self._state:
                self._preloading = False
                self._state.notify_all()

    def _wait_for_model(self, deadline: float) -> "Encoder":
        """Return the encoder if it is loaded by `deadline`, or raise `Unavailable`. The loading goes on."""
        with self._state:
            self._used_at = time.monotonic()
            if not (encoder := self._encoder):
                self.preload()
                if not self._state.wait_for(lambda: not self._preloading, deadline - time.monotonic()):
                    raise Unavailable("the model is still loading.")
        return encoder or self._load()

    def _watch_idleness(self) -> None:
        from wellkept.system import allocator

        allocator.keep_little()
        while True:
            with self._state:
                if self._state.wait_for(lambda: self._closed, IDLE_SECONDS / 10):
                    return
                if self._worker or not self._encoder or time.monotonic() < self._used_at + IDLE_SECONDS:
                    continue
                self._encoder = None
                self._nearest.clear()
            allocator.give_back()

    def _load(self, *, retry: bool = False) -> "Encoder":
        """Return the encoder, downloaded if need be, or raise `Unavailable`. `retry` ignores a recent failure."""
        if self.model is None:
            raise Unavailable("WELLKEPT_EMBEDDINGS is off.")
        with self._loading:
            if self._failure and not retry and time.monotonic() < self._failure[0] + RETRY_AFTER:
                raise Unavailable(self._failure[1])
            self._used_at = time.monotonic()
            encoder = self._encoder = self._encoder or self._new_encoder(self.model)
            self._failure = None
            return encoder

    def _new_encoder(self, model: str) -> "Encoder":
        if not hub.has_runtime():
            raise Unavailable(hub.NO_RUNTIME)
        with self._model_errors():
            files = hub.find(model) or hub.download(model)
            # Python must not tear the runtime down under a thread that is inside it.
            atexit.register(self.close)
            with self._stepping:
                if self._closed and self._preloading:
                    raise Unavailable("the store has been closed.")
                from wellkept.embeddings.encoder import Encoder
                from wellkept.embeddings.nearest import Nearest

                self._nearest = Nearest()
                return Encoder(*files)

    @contextmanager
    def _model_errors(self, *, put_off: bool = True) -> Iterator[None]:
        """Raise what the runtime or the hub raises as `Unavailable`. With `put_off`, load nothing for `RETRY_AFTER`."""
        try:
            yield
        except WellkeptError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
            problem = f"the model {self.model} cannot be used ({cause}). Check WELLKEPT_EMBEDDINGS and the network."
            if put_off:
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
        seconds = BACKLOG_TIMEOUT if (deadline := _deadline.get()) is None else deadline - time.monotonic()
        with self._state:
            target, self._search_waiting = self._embedded + passages, True
            self._start()
            self._state.notify_all()
            self._state.wait_for(lambda: self._embedded >= target or self._worker is None, seconds)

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
