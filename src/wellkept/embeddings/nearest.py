"""Nearest-neighbour search, over vectors that are kept in memory at 56 bytes each."""

import threading
from dataclasses import dataclass

import numpy as np

from wellkept.embeddings.embedding import Array, distances, rows
from wellkept.store import listing, vectors
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection

MAX_CACHED = 2_000_000
_PER_SPACE = 20
"""What a space itself costs in the cache, in vectors."""
_MAX_CHECKED = 2000
"""The most of the nearest passages to hold against a filter. Past that, it is quicker to ask which ones pass."""


@dataclass(frozen=True, slots=True)
class _Cached:
    ids: Array
    columns: Array


class Nearest:
    """A nearest-neighbour index that caches the vectors of the spaces searched most recently."""

    def __init__(self) -> None:
        self._cache: dict[tuple[int, int], _Cached] = {}
        self._size = 0
        self._lock = threading.Lock()

    def find(
        self, db: Transaction, selection: Selection, model: int, signs: Array, limit: int, among: int
    ) -> list[int]:
        """Return the ids of the passages whose signs differ least from `signs`, nearest first.

        `among` is how many passages the selection's spaces have. Once the cache holds many more, it starts afresh.
        """
        keys = [(model, space) for space in selection.spaces]
        cached = [self._cache.get(key) for key in keys]
        outgrown = sum(len(it.ids) for it in cached if it) > 1.25 * among + 100
        copies = [
            self._refresh(db, key, None if outgrown else it, len(signs)) for key, it in zip(keys, cached, strict=True)
        ]
        if not copies:
            return []
        ids = np.concatenate([copy.ids for copy in copies])
        distance = np.concatenate([distances(signs, copy.columns) for copy in copies])
        # The cache may hold passages that have gone or expired since, so the store has the last word.
        wanted = limit + limit // 4
        while wanted <= max(_MAX_CHECKED, 2 * limit):
            order = _nearest(ids, distance, wanted)
            selected = listing.selected_among(db, selection, order)
            if len(selected) >= limit or wanted >= len(ids):
                return [id for id in order if id in selected][:limit]
            wanted = 2 * wanted * limit // (len(selected) + 1) + wanted
        admitted = np.isin(ids, listing.passage_ids(db, selection))
        return _nearest(ids[admitted], distance[admitted], limit)

    def clear(self) -> None:
        with self._lock:
            self._cache, self._size = {}, 0

    def _refresh(self, db: Transaction, key: tuple[int, int], copy: _Cached | None, width: int) -> _Cached:
        """Return a space's cached vectors with any new ones added, and keep that as the latest to be used."""
        copy = copy or _Cached(np.empty(0, np.int64), np.empty((width, 0), np.uint64))
        if new := vectors.signs_after(db, *key, int(copy.ids[-1]) if len(copy.ids) else 0):
            ids, signs = zip(*new, strict=True)
            columns = np.concatenate([copy.columns, rows(b"".join(signs), width).T], axis=1)
            copy = _Cached(np.append(copy.ids, ids), np.ascontiguousarray(columns))
        with self._lock:
            self._drop(key)
            while self._cache and self._size + len(copy.ids) > MAX_CACHED:
                self._drop(next(iter(self._cache)))
            self._cache[key] = copy
            self._size += len(copy.ids) + _PER_SPACE
        return copy

    def _drop(self, key: tuple[int, int]) -> None:
        if gone := self._cache.pop(key, None):
            self._size -= len(gone.ids) + _PER_SPACE


def _nearest(ids: Array, distance: Array, count: int) -> list[int]:
    """Return so many ids in order of distance. Of two that tie, the newer leads."""
    near = np.flatnonzero(distance <= np.searchsorted(np.bincount(distance).cumsum(), count))
    found: list[int] = ids[near[np.lexsort((-ids[near], distance[near]))]][:count].tolist()
    return found
