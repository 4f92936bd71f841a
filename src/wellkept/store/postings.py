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


def best(db: Transaction, selection: Selection, weights: Mapping[str, float], limit: int) -> list[int]:
    """The passages with the highest BM25 score. It is summed in whole numbers, so that both databases agree."""
    if not weights:
        return []
    scaled = {f"weight{n}": math.ceil(weight * _SCALE) for n, weight in enumerate(weights.values())}
    each_term = " UNION ALL ".join(
        f"""SELECT passage_id, weight * CAST(:weight{n} AS INTEGER) AS score FROM postings
        WHERE space_id IN :spaces AND term = :term{n}"""
        for n in range(len(weights))
    )
    return db.column(
        f"""SELECT passage_id FROM ({each_term}) matched GROUP BY passage_id HAVING {selection.admits("passage_id")}
        ORDER BY sum(score) DESC, passage_id DESC LIMIT :limit""",
        limit=limit,
        **{f"term{n}": term for n, term in enumerate(weights)},
        **scaled,
        **selection.parameters,
    )


def _each(db: Transaction, sql: str, spaces: list[int], terms: list[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for start in range(0, len(terms), 100):
        some = {f"term{n}": term for n, term in enumerate(terms[start : start + 100])}
        (row,) = db.all("SELECT " + ", ".join(f"({sql.format(':' + name)})" for name in some), spaces=spaces, **some)
        found |= {term: value for term, value in zip(some.values(), row, strict=True) if value}
    return found
