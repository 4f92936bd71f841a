"""Passages as a search ranks them."""

from typing import NamedTuple

from wellkept.store.database import Transaction
from wellkept.store.listing import Selection


class Passage(NamedTuple):
    id: int
    note: int
    start: int
    size: int
    terms: str
    place: int | None
    """For a message, its thread and its turn: see `notes.place_in_thread`."""
    dated: int
    signs: bytes | None
    words: bytes | None
    stated: int | None


def load(db: Transaction, selection: Selection, ids: list[int], model: int | None) -> list[Passage]:
    return _select(db, selection, "p.id IN :wanted", ids, model)


def at_places(db: Transaction, selection: Selection, places: list[int], model: int | None) -> list[Passage]:
    return _select(db, selection, f"n.place IN :wanted AND {selection.admits('p.id')}", places, model)


def _select(
    db: Transaction, selection: Selection, condition: str, wanted: list[int], model: int | None
) -> list[Passage]:
    if not wanted:
        return []
    rows = db.all(
        f"""SELECT p.id, p.note_id, p.start, p.size, p.terms, n.place, n.dated, e.signs, e.words, e.stated
        FROM notes n JOIN passages p ON p.note_id = n.id
        LEFT JOIN vectors e ON e.passage_id = p.id AND e.model_id = :model
        WHERE {condition} AND n.space_id + 0 IN :spaces""",
        wanted=wanted,
        model=model or 0,
        **selection.parameters,
    )
    return list(map(Passage._make, rows))
