"""Vectors of passages, one sign bit a dimension, each tied to the model that made it.

Each model has a queue of passages. Within a space, they are numbered in commit order and embedded in that order.
"""

from collections.abc import Sequence
from typing import NamedTuple

from wellkept.store.db.database import Row, Transaction
from wellkept.store.listing import LIVE

ALL = 2**62


class Backlog(NamedTuple):
    """A model's row id, or None if it is new, how many passages it has yet to embed, and the id of the last."""

    model: int | None
    passages: int
    last: int


class Unembedded(NamedTuple):
    id: int
    space: int
    note: int
    start: int
    size: int


def model_id(db: Transaction, model: str) -> int | None:
    found: int | None = db.value("SELECT id FROM models WHERE name = :name", name=model)
    return found


def add_model(db: Transaction, model: str) -> int:
    """Return a model's row id, with every passage queued for it if it is new. It takes the lock of the whole store."""
    if (id := model_id(db, model)) is None:
        id = db.insert("models", name=model)
        db.execute("INSERT INTO unembedded SELECT id, :model, space_id FROM passages", model=id)
    return id


def queue(db: Transaction, passages: list[int]) -> None:
    sql = "INSERT INTO unembedded SELECT p.id, m.id, p.space_id FROM passages p, models m WHERE p.id IN :ids"
    db.execute(sql, ids=passages)


def backlog(db: Transaction, model: str, spaces: list[int] | None, most: int = ALL, through: int = ALL) -> Backlog:
    """Return a model's backlog in some spaces or in all, of up to `most` passages whose ids are not past `through`."""
    within = "TRUE" if spaces is None else "{} IN :spaces"
    id = "SELECT id FROM models WHERE name = :name"
    sql = f"""SELECT ({id}), count(*), coalesce(max(passage_id), 0) FROM (
        SELECT passage_id FROM unembedded
        WHERE model_id = ({id}) AND {within.format("space_id")} AND passage_id <= :through LIMIT {most}
    ) queued"""
    found = Backlog._make(db.all(sql, name=model, spaces=spaces, through=through)[0])
    if found.model:
        return found
    passages = db.number(f"SELECT sum(passages) FROM spaces WHERE {within.format('id')}", spaces=spaces)
    return Backlog(None, min(passages, most), ALL)


def next_space(db: Transaction, model: int, after: int) -> int | None:
    """Return the row id of the first space after one that has a backlog, or None."""
    sql = "SELECT min(space_id) FROM unembedded WHERE model_id = :model AND space_id > :after"
    found: int | None = db.value(sql, model=model, after=after)
    return found


def unembedded(db: Transaction, model: int, space: int, limit: int) -> list[Unembedded]:
    """Return the passages at the front of a space's queue."""
    sql = """SELECT p.id, p.space_id, note_id, start, size FROM unembedded u JOIN passages p ON p.id = u.passage_id
    WHERE u.model_id = :model AND u.space_id = :space ORDER BY u.passage_id LIMIT :limit"""
    return list(map(Unembedded._make, db.all(sql, model=model, space=space, limit=limit)))


def sources(db: Transaction, notes: list[int]) -> dict[int, Row]:
    """Return each note's path, title, description and body, by its row id."""
    rows = db.all(f"SELECT n.id, v.path, v.title, v.description, v.body FROM {LIVE} WHERE n.id IN :ids", ids=notes)
    return {row[0]: row[1:] for row in rows}


def add(db: Transaction, model: int, made: Sequence[tuple[Unembedded, bytes, bytes, int]]) -> int:
    """Store the (passage, signs, words, stated) of those that are still queued, and return how many must stay so.

    One that a writer is changing stays, with the later ones of its space, since that writer may yet roll back.
    """
    ids = [passage.id for passage, *_ in made]
    free = set(db.column(f"SELECT id FROM passages WHERE id IN :ids {db.database.types['unless_locked']}", ids=ids))
    queued = "unembedded WHERE model_id = :model AND passage_id IN :ids"
    due = set(db.column(f"SELECT passage_id FROM {queued}", model=model, ids=ids))
    rows, held_up = [], set()
    for passage, *vector in (it for it in made if it[0].id in due):
        if passage.id not in free or passage.space in held_up:
            held_up.add(passage.space)
        else:
            rows.append((passage.id, model, passage.space, *vector))
    db.execute(f"DELETE FROM {queued}", model=model, ids=[id for id, *_ in rows])
    db.for_each(
        "INSERT INTO vectors (passage_id, model_id, space_id, signs, words, stated) VALUES (?, ?, ?, ?, ?, ?)", rows
    )
    return len(due) - len(rows)


def drop_all(db: Transaction) -> None:
    for table in ("vectors", "unembedded", "models"):
        db.execute(f"DELETE FROM {table}")


def signs_after(db: Transaction, model: int, space: int, passage: int) -> list[Row]:
    """Return the id and signs of each of a space's embedded passages after the id `passage`, in order."""
    sql = "SELECT passage_id, signs FROM vectors WHERE model_id = :model AND space_id = :space AND passage_id > :id"
    return db.all(f"{sql} ORDER BY passage_id", model=model, space=space, id=passage)
