"""Candidates by meaning. PostgreSQL compares the vectors itself; for SQLite they are kept in memory, 56 bytes each."""

import threading
from dataclasses import dataclass

import numpy as np

from wellkept.embeddings.embedding import Array, distances, rows
from wellkept.store import listing, postings, vectors
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection

_SPACES_KEPT = 64


@dataclass(frozen=True, slots=True)
class _Copy:
    ids: Array
    columns: Array


class Nearest:
    def __init__(self) -> None:
        self._copies: dict[tuple[int, int], _Copy] = {}
        self._lock = threading.Lock()

    def find(self, db: Transaction, selection: Selection, model: int, signs: Array, limit: int) -> list[int]:
        if (found := vectors.nearest(db, selection, model, signs.tobytes(), limit)) is not None:
            return found
        copies = [self._current(db, model, space, len(signs)) for space in selection.spaces]
        if not copies:
            return []
        ids = np.concatenate([copy.ids for copy in copies])
        apart = np.concatenate([distances(signs, copy.columns) for copy in copies])
        if selection.narrowed:
            admitted = np.isin(ids, listing.passage_ids(db, selection))
            ids, apart = ids[admitted], apart[admitted]
        # The copy may hold passages that have gone or expired since, so the store has the last word.
        wanted = limit
        while True:
            near = np.flatnonzero(apart <= np.searchsorted(np.bincount(apart).cumsum(), wanted))
            order = ids[near[np.lexsort((-ids[near], apart[near]))]][:wanted].tolist()
            there = listing.still_there(db, selection, order)
            if len(there) >= limit or wanted >= len(ids):
                return [id for id in order if id in there][:limit]
            wanted *= 2

    def _current(self, db: Transaction, model: int, space: int, width: int) -> _Copy:
        with self._lock:
            copy = self._copies.pop((model, space), None)
            if copy is None or len(copy.ids) > 1.25 * postings.passages_in(db, [space]) + 100:
                copy = _Copy(np.empty(0, np.int64), np.empty((width, 0), np.uint64))
            if new := vectors.signs_after(db, model, space, int(copy.ids[-1]) if len(copy.ids) else 0):
                ids, signs = zip(*new, strict=True)
                columns = np.concatenate([copy.columns, rows(b"".join(signs), width).T], axis=1)
                copy = _Copy(np.append(copy.ids, ids), np.ascontiguousarray(columns))
            self._copies[model, space] = copy
            if len(self._copies) > _SPACES_KEPT:
                del self._copies[next(iter(self._copies))]
            return copy
