"""Keyword search: BM25 over passages, where any term may match and each note counts once."""

import math

from wellkept.model.results import Hit
from wellkept.recall.index import WEIGHT_SCALE
from wellkept.recall.passages import snippet
from wellkept.recall.terms import query_terms
from wellkept.store import listing
from wellkept.store.database import Transaction
from wellkept.store.listing import Selection

MAX_TERMS = 64
_RARITY_SCALE = 1000


def search(db: Transaction, selection: Selection, query: str, limit: int) -> list[Hit]:
    rarity = _rarity(db, selection, query_terms(query))
    best = _best_passages(db, selection, rarity, limit) if rarity else []
    ids = [note for note, *_ in best]
    entries = listing.entries(db, Selection(selection.spaces, selection.home, ids=ids))
    texts = listing.texts(db, ids)
    return [
        Hit(
            **vars(entries[note]),
            score=round(score / WEIGHT_SCALE / _RARITY_SCALE, 3),
            snippet=snippet(texts[note][start : start + size], rarity) or entries[note].description,
        )
        for note, start, size, score in best
    ]


def _rarity(db: Transaction, selection: Selection, terms: list[str]) -> dict[str, float]:
    """The inverse document frequency of each term that occurs, among the caller's spaces alone."""
    total = int(db.value("SELECT sum(passages) FROM spaces WHERE id IN :spaces", spaces=selection.spaces) or 0)
    counts = db.all(
        """SELECT term, count(*) FROM postings WHERE space_id IN :spaces AND term IN :terms
        GROUP BY term ORDER BY 2, 1 LIMIT :most""",
        spaces=selection.spaces,
        terms=terms,
        most=MAX_TERMS,
    )
    return {term: math.log(1 + (total - count + 0.5) / (count + 0.5)) for term, count in counts}


def _best_passages(
    db: Transaction, selection: Selection, rarity: dict[str, float], limit: int
) -> list[tuple[int, int, int, int]]:
    names = {f"term{position}": term for position, term in enumerate(rarity)}
    weights = " ".join(f"WHEN :{name} THEN {math.ceil(rarity[term] * _RARITY_SCALE)}" for name, term in names.items())
    return db.all(
        f"""SELECT note_id, start, size, score FROM (
            SELECT p.note_id, p.start, p.size, m.score, n.touched,
                row_number() OVER (PARTITION BY p.note_id ORDER BY m.score DESC, p.start) AS place
            FROM (
                SELECT passage_id, sum(weight * CASE term {weights} END) AS score FROM postings
                WHERE space_id IN :spaces AND term IN :terms GROUP BY passage_id
            ) m JOIN passages p ON p.id = m.passage_id JOIN notes n ON n.id = p.note_id
            JOIN revisions v ON v.note_id = n.id AND v.number = n.current_number WHERE {selection.condition}
        ) ranked WHERE place = 1 ORDER BY score DESC, touched DESC LIMIT :limit""",
        terms=list(rarity),
        limit=limit,
        **names,
        **selection.parameters,
    )
