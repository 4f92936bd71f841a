"""Reading the keyword index."""

import math
from collections.abc import Mapping

from wellkept.store.database import Transaction
from wellkept.store.listing import Selection

_SCALE = 1000


def passages_in(db: Transaction, spaces: list[int]) -> int:
    return int(db.value("SELECT sum(passages) FROM spaces WHERE id IN :spaces", spaces=spaces) or 0)


def counts(db: Transaction, spaces: list[int], terms: list[str]) -> dict[str, int]:
    """How many passages have each of the terms that any has."""
    return _each(db, "SELECT count(*) FROM postings WHERE space_id IN :spaces AND term = {}", spaces, terms)


def present(db: Transaction, spaces: list[int], terms: list[str]) -> set[str]:
    return set(_each(db, "SELECT 1 FROM postings WHERE space_id IN :spaces AND term = {} LIMIT 1", spaces, terms))


def notes_with(db: Transaction, spaces: list[int], term: str, limit: int) -> list[int]:
    """The notes of the newest passages that have a term."""
    sql = """SELECT q.note_id FROM postings t JOIN passages q ON q.id = t.passage_id
    WHERE t.space_id IN :spaces AND t.term = :term ORDER BY t.passage_id DESC LIMIT :limit"""
    return list(set(db.column(sql, spaces=spaces, term=term, limit=limit)))


def best(
    db: Transaction, selection: Selection, rare: Mapping[str, float], common: Mapping[str, float], limit: int
) -> list[int]:
    """Of the passages with a `rare` term, those with the highest BM25 score, given each term's weight.

    The score is summed in whole numbers, so that both databases agree.
    """
    if not rare:
        return []
    weights = {**rare, **common}
    score = [f"weight * CAST(:weight{n} AS INTEGER)" for n in range(len(weights))]
    scanned = " UNION ALL ".join(
        f"SELECT passage_id, space_id, {score[n]} AS score FROM postings WHERE space_id IN :spaces AND term = :term{n}"
        for n in range(len(rare))
    )
    looked_up = "".join(
        f""" + coalesce((SELECT {score[n]} FROM postings
        WHERE space_id = m.space_id AND term = :term{n} AND passage_id = m.passage_id), 0)"""
        for n in range(len(rare), len(weights))
    )
    return db.column(
        f"""SELECT passage_id FROM ({scanned}) m GROUP BY passage_id, space_id HAVING {selection.admits("passage_id")}
        ORDER BY sum(score){looked_up} DESC, passage_id DESC LIMIT :limit""",
        limit=limit,
        **{f"term{n}": term for n, term in enumerate(weights)},
        **{f"weight{n}": math.ceil(weight * _SCALE) for n, weight in enumerate(weights.values())},
        **selection.parameters,
    )


def _each(db: Transaction, sql: str, spaces: list[int], terms: list[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for start in range(0, len(terms), 100):
        some = {f"term{n}": term for n, term in enumerate(terms[start : start + 100])}
        (row,) = db.all("SELECT " + ", ".join(f"({sql.format(':' + name)})" for name in some), spaces=spaces, **some)
        found |= {term: value for term, value in zip(some.values(), row, strict=True) if value}
    return found
