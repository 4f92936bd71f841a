"""The index's terms that may stand for a query's: its completions, and its forms in other languages."""

from wellkept.store import postings
from wellkept.store.db.database import Transaction
from wellkept.text import forms

MAX_VARIANTS = 12
_SCANNED = 60


def of(db: Transaction, spaces: list[int], term: str) -> list[str]:
    """Return the shortest `MAX_VARIANTS` variants of a word that the spaces have. A number or a name has none."""
    if len(term) < forms.MIN_STEM or any(it.isdigit() or it in ".+#" for it in term):
        return []
    near = postings.beginning_with(db, spaces, root := forms.root(term), _SCANNED)
    if len(near) >= _SCANNED and root != term:  # A short root begins so many words that the scan fell short.
        near |= postings.beginning_with(db, spaces, term[:-1], _SCANNED)
    found = [other for other in near - {term} if forms.is_variant(other, term)]
    return sorted(found, key=lambda other: (len(other), other))[:MAX_VARIANTS]
