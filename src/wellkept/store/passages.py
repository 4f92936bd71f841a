"""Passages: the parts into which live notes are cut for search."""

from collections.abc import Sequence
from typing import NamedTuple

from wellkept.model.nouns import NoteRecord
from wellkept.store import vectors
from wellkept.store.db.database import Row, Transaction
from wellkept.store.listing import Selection


class Passage(NamedTuple):
    """A passage as a search ranks it. `signs`, `words` and `stated` are its embedding, or None if it has none."""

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


class NewPassage(NamedTuple):
    start: int
    size: int
    digest: str
    terms: str
    weights: list[tuple[str, int]]


def of_note(db: Transaction, note: NoteRecord) -> list[Row]:
    """Return the id, start and digest of each of a note's passages."""
    return db.all("SELECT id, start, digest FROM passages WHERE note_id = :note", note=note.id)


def add(db: Transaction, note: NoteRecord, new: Sequence[NewPassage]) -> None:
    """Insert a note's new passages with their postings, and queue them for vectors."""
    if not new:
        return
    rows = [(note.id, note.space_id, it.start, it.size, it.digest, it.terms) for it in new]
    db.add_all("passages", "note_id space_id start size digest terms", rows)
    at: dict[int, int] = dict(db.all("SELECT start, id FROM passages WHERE note_id = :note ORDER BY id", note=note.id))
    postings = [(note.space_id, term, at[it.start], weight) for it in new for term, weight in it.weights]
    db.add_all("postings", "space_id term passage_id weight", postings)
    vectors.queue(db, [at[it.start] for it in new])


def move(db: Transaction, id: int, start: int) -> None:
    db.update("passages", id, start=start)


def remove(db: Transaction, note: NoteRecord, ids: list[int]) -> None:
    """Delete passages and their postings."""
    sql = "DELETE FROM postings WHERE space_id = :space AND term IN :terms AND passage_id = :id"
    for id, terms in db.all("DELETE FROM passages WHERE id IN :ids RETURNING id, terms", ids=ids) if ids else ():
        db.execute(sql, space=note.space_id, terms=list(set(terms.split())), id=id)


def adjust_count(db: Transaction, space: int, growth: int) -> None:
    db.execute("UPDATE spaces SET passages = passages + :growth WHERE id = :id", growth=growth, id=space)


def load(db: Transaction, selection: Selection, ids: list[int], model: int | None) -> list[Passage]:
    """Return the passages with these ids in the selection's spaces, with the embeddings that `model` made."""
    return _select(db, selection, "p.id IN :wanted", ids, model)


def at_places(db: Transaction, selection: Selection, places: list[int], model: int | None) -> list[Passage]:
    """Return the selected passages of the messages at these places in threads, as `load` does."""
    return _select(db, selection, f"n.place IN :wanted AND {selection.admits('p.id')}", places, model)


def _select(
    db: Transaction, selection: Selection, condition: str, wanted: list[int], model: int | None
) -> list[Passage]:
    if not wanted:
        return []
    sql = f"""SELECT p.id, p.note_id, p.start, p.size, p.terms, n.place, n.dated, e.signs, e.words, e.stated
    FROM notes n JOIN passages p ON p.note_id = n.id
    LEFT JOIN vectors e ON e.passage_id = p.id AND e.model_id = :model
    WHERE {condition} AND n.space_id + 0 IN :spaces"""
    rows = db.all(sql, wanted=wanted, model=model or 0, **selection.parameters)
    return list(map(Passage._make, rows))
