"""The first stage of a search: what a question asks for, from whom, and from when."""

import math
import re
from dataclasses import dataclass

from wellkept.recall.search import variants
from wellkept.recall.search.index import SPEAKER
from wellkept.store import postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.dates import Period, period_in
from wellkept.text.terms import query_terms, terms

MAX_TERMS = 64
LOOKUP_TERMS = 3
"""Each term of a query this short also matches its variants. In a longer one, only the terms that no passage has do."""
MAX_VARIED = 8
_ASKS_WHEN = re.compile(r"\bwhen\b|\bhow long\b|\b(what|which) (year|month|week|day|date|time)\b", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Question:
    """A query's terms and their statistics, with the speaker and the period that it names."""

    rarity: dict[str, float]
    """The inverse document frequency of each term, among the caller's spaces alone."""
    counts: dict[str, int]
    """How many passages have each term. A term that none has is left out."""
    variants: dict[str, list[str]]
    """The variants of a term that no passage has. For one that some have, they are under a new term, as `auth*`."""
    among: int
    """How many passages there are in view."""
    about_context: frozenset[str]
    """Terms that say who spoke or when, and so are not looked for in what a message says."""
    speaker: str | None
    """The index's term for the first speaker that the question names."""
    period: Period | None
    asks_when: bool

    def forms(self, term: str) -> list[str]:
        """Return the index's terms that count as one of the question's."""
        return self.variants.get(term, [term])


def understand(db: Transaction, selection: Selection, text: str) -> Question:
    """Parse a query, and count its terms in the selection's spaces. Only the `MAX_TERMS` rarest are kept."""
    asked = query_terms(text)
    as_speakers = [SPEAKER + term for term in asked[:MAX_TERMS]]
    total, counts, speakers = postings.statistics(db, selection.spaces, asked, as_speakers)
    named = [term for term in asked if SPEAKER + term in speakers]
    period = period_in(text, selection.at.astimezone())
    about_context = frozenset([*named, *terms(period.words if period else "")])
    open_ended = [it for it in asked if it not in about_context and (it not in counts or len(asked) <= LOOKUP_TERMS)]
    families: dict[str, list[str]] = {}
    for term in open_ended[:MAX_VARIED]:
        if found := [it for it in variants.of(db, selection.spaces, term) if it not in asked]:
            families |= {f"{term}*": [term, *found]} if term in counts else {term: found}
    counts |= postings.counts(db, selection.spaces, list({it for found in families.values() for it in found}))
    having = counts | {term: min(total, sum(counts.get(it, 0) for it in found)) for term, found in families.items()}
    kept = sorted(dict.fromkeys([*asked, *families]), key=lambda term: having.get(term, math.inf))[:MAX_TERMS]
    return Question(
        rarity={term: math.log((total + 1) / (having.get(term, 0) + 0.5)) for term in kept},
        counts=counts,
        variants={term: found for term, found in families.items() if term in kept},
        among=total,
        about_context=about_context,
        speaker=SPEAKER + named[0] if named else None,
        period=period,
        asks_when=bool(_ASKS_WHEN.search(text)),
    )
