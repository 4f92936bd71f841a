"""Vectors of passages, one sign bit a dimension, each tied to the model that made it.

Passages are numbered in commit order, so one number for each model says how far it has got.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wellkept.store.db.database import Row, Transaction
from wellkept.store.listing import LIVE, Selection


class Progress(NamedTuple):
    """A model's row id, or None if it has embedded nothing, and the id of the last passage that it embedded."""

    model: int | None
    through: int


class Unembedded(NamedTuple):
    id: int
    note: int
    start: int
    size: int


def progress(db: Transaction, model: str) -> Progress:
    return Progress._make(db.one("SELECT id, through FROM models WHERE name = :name", name=model) or (None, 0))


def count_after(db: Transaction, through: int, most: int | None = None) -> int:
    """Return how many passages come after the id `through`, counting no further than `most`."""
    limit = "" if most is None else "ORDER BY id LIMIT :most"
    return db.number(f"SELECT count(*) FROM (SELECT 1 FROM passages WHERE id > :id {limit}) p", id=through, most=most)


def unembedded(db: Transaction, through: int, limit: int) -> list[Unembedded]:
    sql = "SELECT id, note_id, start, size FROM passages WHERE id > :id ORDER BY id LIMIT :limit"
    return list(map(Unembedded._make, db.all(sql, id=through, limit=limit)))


def sources(db: Transaction, notes: list[int]) -> dict[int, Row]:
    """Return each note's path, title, description and body, by its row id."""
    rows = db.all(f"SELECT n.id, v.path, v.title, v.description, v.body FROM {LIVE} WHERE n.id IN :ids", ids=notes)
    return {row[0]: row[1:] for row in rows}


def add(db: Transaction, model: str, after: int, read: Sequence[tuple[int, bytes, bytes, int]]) -> None:
    """Store (passage id, signs, words, stated) rows and advance the model, unless it is now behind the id `after`."""
    model_id, through = progress(db, model)
    if through < after:  # The vectors were dropped meanwhile.
        return
    model_id = model_id or db.insert("models", name=model, through=0)
    sql = """INSERT INTO vectors (model_id, passage_id, space_id, signs, words, stated)
    SELECT ?, id, space_id, ?, ?, ? FROM passages WHERE id = ?"""
    db.for_each(sql, [(model_id, *vector, id) for id, *vector in read if id > through])
    db.update("models", model_id, through=max(through, read[-1][0]))


def drop_all(db: Transaction) -> None:
    db.execute("DELETE FROM vectors")
    db.execute("DELETE FROM models")


def signs_after(db: Transaction, model: int, space: int, passage: int) -> list[Row]:
    """Return the id and signs of each of a space's embedded passages after the id `passage`, in order."""
    sql = "SELECT passage_id, signs FROM vectors WHERE model_id = :model AND space_id = :space AND passage_id > :id"
    return db.all(f"{sql} ORDER BY passage_id", model=model, space=space, id=passage)


def nearest(db: Transaction, selection: Selection, model: int, signs: bytes, limit: int) -> list[int] | None:
    """Return the ids of the selected passages whose signs differ least from these, or None if SQL cannot tell."""
    if (distance := db.database.hamming_distance(db)) is None:
        return None
    sql = f"""SELECT passage_id FROM vectors
    WHERE model_id = :model AND space_id IN :spaces AND {selection.admits("passage_id")}
    ORDER BY {distance}, passage_id DESC LIMIT :limit"""
    bits = "".join(f"{byte:08b}" for byte in signs)
    return db.column(sql, model=model, signs=bits, limit=limit, **selection.parameters)
