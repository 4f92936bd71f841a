"""Which notes clearly match a prompt. Search always has a best hit; a note that nobody asked for needs more."""

from wellkept.model.results import Hit
from wellkept.store.database import Transaction
from wellkept.store.listing import Selection


def matches(db: Transaction, selection: Selection, prompt: str) -> list[tuple[Hit, str]]:
    from wellkept.recall.search import search
    from wellkept.recall.terms import query_terms, terms

    wanted = set(query_terms(prompt[:8000]))
    hits = search(db, selection, prompt[:8000], 3)
    return [(hit, hit.snippet) for hit in hits if len(wanted & set(terms(hit.snippet))) >= max(2, len(wanted) / 2)]
