"""The embedding model in one process: the first search loads it, and a background thread then embeds new passages."""

import atexit
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from wellkept.embeddings import hub
from wellkept.embeddings.indexer import Indexer
from wellkept.model.errors import Unavailable, WellkeptError
from wellkept.store import vectors
from wellkept.store.db.database import Database, Retry, Transaction

if TYPE_CHECKING:  # A hook searches by keyword alone, and has no time to import numpy.
    from wellkept.embeddings.embedding import Embedding
    from wellkept.embeddings.encoder import Encoder
    from wellkept.embeddings.nearest import Nearest

BACKLOG_TIMEOUT = 2.0
"""Seconds that a process's first search waits for missing vectors. It is how a user of the CLI alone gets them."""
SMALL_BACKLOG = 64
"""Any search waits for up to so many passages in its view, so that a note just written is found by meaning."""
MAX_COUNTED = 1000
RETRY_AFTER = 300.0
IDLE_SECONDS = 900.0
"""How long an engine that releases its model keeps it after its last use."""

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


@dataclass(slots=True)
class Query:
    """A query before its transaction: its embedding or, if it has none, a `notice` that says why."""

    engine: "Engine"
    encoder: "Encoder | None" = None
    embedding: "Embedding | None" = None
    notice: str | None = None
    has_waited: bool = False

    def within(self, db: Transaction, spaces: list[int]) -> tuple[EmbeddedQuery | None, str | None]:
        """Return what a search of some spaces needs, and any notice. It may `Retry` once, to wait for new vectors."""
        if not (self.encoder and self.embedding):
            return None, self.notice
        backlog = vectors.backlog(db, self.encoder.fingerprint, spaces, MAX_COUNTED + 1)
        if (wait := self.engine.catching_up(self.encoder, spaces, backlog)) and not self.has_waited:
            self.has_waited = True
            raise Retry(wait)
        behind = f"Over {MAX_COUNTED}" if backlog.passages > MAX_COUNTED else backlog.passages
        notice = f"{behind} passages can be found by keyword only so far. `wellkept reindex` finishes them now."
        model, understands = backlog.model, self.encoder.understands
        embedded = EmbeddedQuery(self.embedding, model, self.engine.nearest, understands) if model else None
        return embedded, notice if behind else None


class Engine:
    """Embeds a store's queries and passages with `model`, which is None when embeddings are off."""

    def __init__(self, database: Database, model: str | None) -> None:
        self.model = model
        self._database = database
        self._encoder: Encoder | None = None
        self._failure: tuple[float, str] | None = None
        self._loading, self._stepping = threading.Lock(), threading.Lock()
        self.indexer = Indexer(database, self._running)
        # A search of notes is often followed by one of past conversations.
        self._encode = lru_cache(maxsize=32)(lambda encoder, query: encoder.encode_query(query))
        self._preloading = False
        self._used_at = time.monotonic()
        self._state = threading.Condition()
        self._closed = self._searched = False

    def embed_query(self, query: str) -> Query:
        """Return a query with its embedding, if it can have one. It may fetch the model."""
        try:
            encoder = self._load() if (deadline := _deadline.get()) is None else self._wait_for_model(deadline)
            if not encoder.understands(query):
                raise Unavailable(f"{self.model} reads English. A multilingual model can be set.")
            with self._model_errors(put_off=False):  # The fault may be this query's alone.
                return Query(self, encoder, self._encode(encoder, query))
        except Unavailable as error:
            return Query(self, notice=f"Searched by keyword only: {error}")

    def catching_up(self, encoder: "Encoder", spaces: list[int], backlog: vectors.Backlog) -> Callable[[], None] | None:
        """Put a search's spaces first in line for vectors. Return a function that waits for them, if it should."""
        first, self._searched = not self._searched, True
        if not backlog.passages:
            return None
        self.indexer.start(encoder, spaces)
        deadline = _deadline.get() or time.monotonic() + BACKLOG_TIMEOUT
        if (backlog.passages > SMALL_BACKLOG and not first) or deadline <= time.monotonic():
            return None
        through = backlog.last if backlog.passages <= MAX_COUNTED else vectors.ALL
        return partial(self.indexer.wait_for, encoder, spaces, through, deadline)

    def catch_up(self, seconds: float) -> tuple[int, int]:
        """Embed passages for about `seconds`. Return how many were embedded, and how many are left."""
        encoder, done, deadline = self._load(retry=True), 0, time.monotonic() + seconds
        while count := self.indexer.step(encoder):
            done += count
            if time.monotonic() > deadline:
                break
        with self._database.transaction() as db:
            return done, vectors.backlog(db, encoder.fingerprint, None).passages

    def after_write(self) -> None:
        """Start embedding new passages if the model is loaded. Otherwise the next process that searches will."""
        if encoder := self._encoder:
            self.indexer.start(encoder)

    @property
    def is_loaded(self) -> bool:
        return self._encoder is not None

    def preload(self) -> None:
        """Load the model and embed new passages in the background, so that a later query need not wait."""
        with self._state:
            self._used_at = time.monotonic()
            if self._encoder:
                self.indexer.start(self._encoder)
            elif self.model and not self._preloading:
                self._preloading = True
                threading.Thread(target=self._preload, name="wellkept-model", daemon=True).start()

    def release_when_idle(self) -> None:
        """From now on, free the model's memory whenever it has gone unused for `IDLE_SECONDS`."""
        threading.Thread(target=self._watch_idleness, name="wellkept-idle", daemon=True).start()

    def close(self) -> None:
        with self._state:
            self._closed = True
            self._state.notify_all()
        self.indexer.close()
        with self._stepping:  # The model may be half loaded.
            atexit.unregister(self.close)

    def _preload(self) -> None:
        try:
            with suppress(Unavailable):  # The next query says why.
                self.indexer.start(self._load())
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
                if self.indexer.is_working or not self._encoder or time.monotonic() < self._used_at + IDLE_SECONDS:
                    continue
                self._encoder = None
                self.nearest.clear()
                self._encode.cache_clear()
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

                self.nearest: Nearest = Nearest()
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

    @contextmanager
    def _running(self) -> Iterator[None]:
        with self._stepping, self._model_errors():
            yield
