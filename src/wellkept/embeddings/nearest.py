"""Nearest-neighbour search. PostgreSQL compares vectors itself; for SQLite they are cached here, 56 bytes each."""

import threading
from dataclasses import dataclass

import numpy as np

from wellkept.embeddings.embedding import Array, distances, rows
from wellkept.store import listing, postings, vectors
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection

_CACHED_SPACES = 64


@dataclass(frozen=True, slots=True)
class _Cached:
    ids: Array
    columns: Array


class Nearest:
    """A nearest-neighbour index that caches the vectors of the spaces searched most recently."""

    def __init__(self) -> None:
        self._cache: dict[tuple[int, int], _Cached] = {}
        self._lock = threading.Lock()

    def find(self, db: Transaction, selection: Selection, model: int, signs: Array, limit: int) -> list[int]:
        """Return the ids of the passages whose signs differ least from `signs`, nearest first."""
        if (found := vectors.nearest(db, selection, model, signs.tobytes(), limit)) is not None:
            return found
        copies = [self._refresh(db, model, space, len(signs)) for space in selection.spaces]
        if not copies:
            return []
        ids = np.concatenate([copy.ids for copy in copies])
        distance = np.concatenate([distances(signs, copy.columns) for copy in copies])
        if selection.narrowed:
            admitted = np.isin(ids, listing.passage_ids(db, selection))
            ids, distance = ids[admitted], distance[admitted]
        # The cache may hold passages that have gone or expired since, so the store has the last word.
        wanted = limit
        while True:
            near = np.flatnonzero(distance <= np.searchsorted(np.bincount(distance).cumsum(), wanted))
            order = ids[near[np.lexsort((-ids[near], distance[near]))]][:wanted].tolist()
            live = listing.still_there(db, selection, order)
            if len(live) >= limit or wanted >= len(ids):
                return [id for id in order if id in live][:limit]
            wanted *= 2

    def clear(self) -> None:
        with self._lock:
            self._cache.clear()

    def _refresh(self, db: Transaction, model: int, space: int, width: int) -> _Cached:
        """Return a space's cached vectors with any new ones added. It starts afresh once many have gone."""
        with self._lock:
            copy = self._cache.pop((model, space), None)
            if copy is None or len(copy.ids) > 1.25 * postings.passages_in(db, [space]) + 100:
                copy = _Cached(np.empty(0, np.int64), np.empty((width, 0), np.uint64))
            if new := vectors.signs_after(db, model, space, int(copy.ids[-1]) if len(copy.ids) else 0):
                ids, signs = zip(*new, strict=True)
                columns = np.concatenate([copy.columns, rows(b"".join(signs), width).T], axis=1)
                copy = _Cached(np.append(copy.ids, ids), np.ascontiguousarray(columns))
            self._cache[model, space] = copy
            if len(self._cache) > _CACHED_SPACES:
                del self._cache[next(iter(self._cache))]
            return copy
