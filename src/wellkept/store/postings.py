"""Reading the keyword index."""

import math
import sys
from collections.abc import Mapping
from itertools import compress
from typing import Any

from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection

_SCALE = 1000
_PASSAGES = "SELECT sum(passages) FROM spaces WHERE id IN :spaces"
_COUNT = "SELECT count(*) FROM postings WHERE space_id IN :spaces AND term = {}"
_PRESENT = "SELECT 1 FROM postings WHERE space_id IN :spaces AND term = {} LIMIT 1"
# The order is the index's own, backwards, so that a limit ends the scan.
_NEWEST = """SELECT passage_id FROM postings WHERE space_id IN :spaces AND term = {}
ORDER BY space_id DESC, passage_id DESC"""


def passages_in(db: Transaction, spaces: list[int]) -> int:
    return db.number(_PASSAGES, spaces=spaces)


def counts(db: Transaction, spaces: list[int], terms: list[str]) -> dict[str, int]:
    """Return how many passages have each term. A term that none has is left out."""
    values = _ask(db, spaces, [(_COUNT, it) for it in terms])
    return {term: value for term, value in zip(terms, values, strict=True) if value}


def statistics(
    db: Transaction, spaces: list[int], counted: list[str], sought: list[str]
) -> tuple[int, dict[str, int], set[str]]:
    """Return `passages_in` the spaces, the `counts` of some terms, and those of the `sought` that some passage has."""
    asked = [(_PASSAGES, ""), *((_COUNT, it) for it in counted), *((_PRESENT, it) for it in sought)]
    total, *values = _ask(db, spaces, asked)
    having = {term: value for term, value in zip(counted, values, strict=False) if value}
    return int(total or 0), having, set(compress(sought, values[len(counted) :]))


def beginning_with(db: Transaction, spaces: list[int], start: str, limit: int) -> set[str]:
    """Return the first `limit` terms of each space that begin with `start`. It steps from term to term in the index."""
    following = "SELECT min(term) FROM postings WHERE space_id = :space AND term {} AND term < :end"
    sql = f"""WITH RECURSIVE found (word) AS (
        SELECT ({following.format(">= :start")})
        UNION ALL SELECT ({following.format("> word")}) FROM found WHERE word IS NOT NULL
    ) SELECT word FROM found WHERE word IS NOT NULL LIMIT :limit"""
    end = start + chr(sys.maxunicode)
    return {term for space in spaces for term in db.column(sql, space=space, start=start, end=end, limit=limit)}


def notes_with(db: Transaction, spaces: list[int], term: str, limit: int) -> list[int]:
    """Return the row ids, in no order, of the notes of the newest `limit` passages that have a term."""
    sql = """SELECT q.note_id FROM postings t JOIN passages q ON q.id = t.passage_id
    WHERE t.space_id IN :spaces AND t.term = :term ORDER BY t.passage_id DESC LIMIT :limit"""
    return list(set(db.column(sql, spaces=spaces, term=term, limit=limit)))


def best(
    db: Transaction, selection: Selection, rare: Mapping[str, float], common: Mapping[str, float], limit: int
) -> list[int]:
    """Return the ids of the selected passages that have a `rare` term, highest BM25 score first.

    Both mappings give terms' weights, and `common` ones only add to a score. It is summed in whole numbers, so that
    both databases agree.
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
    sql = f"""SELECT passage_id FROM ({scanned}) m GROUP BY passage_id, space_id HAVING {selection.admits("passage_id")}
    ORDER BY sum(score){looked_up} DESC, passage_id DESC LIMIT :limit"""
    scaled = {term: math.ceil(weight * _SCALE) for term, weight in weights.items()}
    return db.column(sql, limit=limit, **_numbered(scaled), **selection.parameters)


def counts_up_to(db: Transaction, spaces: list[int], terms: list[str], most: int) -> dict[str, int]:
    """Return `counts` that each stop at `most`, so that a common term costs the same in a space of any size."""
    if not terms:
        return {}
    wanted = ", ".join(f"(:term{n})" for n in range(len(terms)))
    sql = f"""SELECT column1, (SELECT count(*) FROM ({_NEWEST.format("wanted.column1")} LIMIT {most}) newest)
    FROM (VALUES {wanted}) wanted"""
    rows = db.all(sql, spaces=spaces, **{f"term{n}": term for n, term in enumerate(terms)})
    return {term: count for term, count in rows if count}


def knowledge_with(
    db: Transaction, selection: Selection, weights: Mapping[str, int], most: int, limit: int
) -> list[tuple[int, int, int, str]]:
    """Return the note, start, size and terms of the best passages that are of unexpired knowledge notes.

    The best are the `limit` whose terms' weights have the highest sum. Only a term's newest `most` postings are read.
    """
    scanned = " UNION ALL ".join(
        f"SELECT passage_id, CAST(:weight{n} AS INTEGER) AS score FROM ({_NEWEST.format(f':term{n}')} LIMIT {most}) t"
        for n in range(len(weights))
    )
    sql = f"""SELECT q.note_id, q.start, q.size, q.terms FROM (
        SELECT passage_id FROM ({scanned}) m GROUP BY passage_id ORDER BY sum(score) DESC, passage_id DESC LIMIT {limit}
    ) best JOIN passages q ON q.id = best.passage_id JOIN notes n ON n.id = q.note_id
    WHERE n.section = 'knowledge' AND (n.expires IS NULL OR n.expires > :at) ORDER BY q.id DESC"""
    return db.all(sql, spaces=selection.spaces, at=selection.at, **_numbered(weights))


def _numbered(weights: Mapping[str, int]) -> dict[str, object]:
    """Return the parameters `term0`, `weight0`, `term1` and so on."""
    terms = {f"term{n}": term for n, term in enumerate(weights)}
    return terms | {f"weight{n}": weight for n, weight in enumerate(weights.values())}


def _ask(db: Transaction, spaces: list[int], asked: list[tuple[str, str]]) -> list[Any]:
    """Return the value of each query, with its term in place of its `{}`. A hundred share one round trip."""
    values: list[Any] = []
    for start in range(0, len(asked), 100):
        some = asked[start : start + 100]
        columns = ", ".join(f"({sql.format(f':term{n}')})" for n, (sql, _) in enumerate(some))
        values += db.all(f"SELECT {columns}", spaces=spaces, **{f"term{n}": it for n, (_, it) in enumerate(some)})[0]
    return values
