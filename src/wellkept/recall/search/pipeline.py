"""Search, in four stages that both databases share: understand, gather, rank and present."""

from wellkept.embeddings.engine import EmbeddedQuery
from wellkept.model.results import Hit, Hits
from wellkept.recall.search import candidates
from wellkept.recall.search.candidates import Ranked
from wellkept.recall.search.question import Question, understand
from wellkept.store import listing, passages
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.passages import snippet


def search(
    db: Transaction, selection: Selection, query: str, limit: int, embedded: EmbeddedQuery | None, *, explain: bool
) -> Hits:
    """Return a hit for each of the best notes, best first. Without `embedded`, the search is by keyword only."""
    from wellkept.recall.search.rank import rank  # It needs numpy, which a hook has no time to import.

    question = understand(db, selection, query)
    found = candidates.gather(db, selection, question, embedded, limit)
    ranked = rank(question, embedded.embedding if embedded else None, found, limit) if found else []
    return Hits(_present(db, selection, question, ranked, explain=explain))


def by_keyword(db: Transaction, selection: Selection, query: str, limit: int) -> list[Hit]:
    """Return hits in plain BM25 order, with no threshold, for a caller that judges them itself."""
    question = understand(db, selection, query)
    ids = candidates.by_keyword(db, question)(selection, 10 * limit)
    found = sorted(passages.load(db, selection, ids, None), key=lambda it: ids.index(it.id))
    best = {it.note: it for it in reversed(found)}
    ordered = [it for it in found if best[it.note] is it][:limit]
    return _present(db, selection, question, [(it, 1 / place, {}) for place, it in enumerate(ordered, 1)])


def _present(
    db: Transaction, selection: Selection, question: Question, ranked: list[Ranked], *, explain: bool = False
) -> list[Hit]:
    ids = [passage.note for passage, _, _ in ranked]
    entries, texts = listing.entries(db, Selection(selection.spaces, selection.home, ids=ids)), listing.texts(db, ids)
    hits = []
    for passage, score, shares in ranked:
        entry, text = entries[passage.note], texts[passage.note][passage.start : passage.start + passage.size]
        shown = snippet(text, question.rarity) or entry.description
        rounded = {name: round(share, 3) for name, share in shares.items()} if explain else None
        hits.append(Hit(**vars(entry), score=round(score, 3), snippet=shown, explain=rounded))
    return hits
