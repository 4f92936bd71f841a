"""The first stage of a search: what a question asks for, from whom, and from when."""

import math
import re
from dataclasses import dataclass

from wellkept.recall.search.index import SPEAKER
from wellkept.store import postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.dates import Period, period_in
from wellkept.text.terms import query_terms, terms

MAX_TERMS = 64
_ASKS_WHEN = re.compile(r"\bwhen\b|\bhow long\b|\b(what|which) (year|month|week|day|date|time)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Question:
    """A query's terms and their statistics, with the speaker and the period that it names."""

    rarity: dict[str, float]
    """The inverse document frequency of each term, among the caller's spaces alone."""
    counts: dict[str, int]
    """How many passages have each term. A term that none has is left out."""
    among: int
    """How many passages there are in view."""
    about_context: frozenset[str]
    """Terms that say who spoke or when, and so are not looked for in what a message says."""
    speaker: str | None
    """The index's term for the first speaker that the question names."""
    period: Period | None
    asks_when: bool


def understand(db: Transaction, selection: Selection, text: str) -> Question:
    """Parse a query, and count its terms in the selection's spaces. Only the `MAX_TERMS` rarest are kept."""
    asked = query_terms(text)
    total, counts = postings.passages_in(db, selection.spaces), postings.counts(db, selection.spaces, asked)
    kept = sorted(asked, key=lambda term: counts.get(term, math.inf))[:MAX_TERMS]
    speakers = postings.present(db, selection.spaces, [SPEAKER + term for term in kept])
    named = [term for term in asked if SPEAKER + term in speakers]
    period = period_in(text, selection.at)
    about_context = frozenset([*named, *terms(period.words if period else "")])
    return Question(
        rarity={term: math.log((total + 1) / (counts.get(term, 0) + 0.5)) for term in kept},
        counts=counts,
        among=total,
        about_context=about_context,
        speaker=SPEAKER + named[0] if named else None,
        period=period,
        asks_when=bool(_ASKS_WHEN.search(text)),
    )
