"""Search, in four stages that both databases share: understand, gather, rank and present."""

from collections.abc import Sequence

from wellkept.embeddings.engine import Sense
from wellkept.model.results import Hit
from wellkept.recall.search import candidates
from wellkept.recall.search.question import Question, understand
from wellkept.store import listing, passages
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.store.passages import Passage
from wellkept.text.passages import snippet


def search(
    db: Transaction, selection: Selection, query: str, limit: int, sense: Sense | None, *, explain: bool = False
) -> list[Hit]:
    from wellkept.recall.search.rank import rank

    question = understand(db, selection, query)
    found = gather(db, selection, question, sense, limit)
    ranked = rank(question, sense.embedding if sense else None, found, limit) if found else []
    return _present(db, selection, question, [(it.passage, it.score, it.shares if explain else None) for it in ranked])


def gather(db: Transaction, selection: Selection, question: Question, sense: Sense | None, limit: int) -> list[Passage]:
    if not question.rarity:
        return []
    sources = [candidates.by_keyword(db, question)]
    if sense:
        signs = sense.embedding.signs
        sources.append(lambda within, size: sense.nearest.find(db, within, sense.model, signs, size))
    return candidates.gather(db, selection, question, sources, sense.model if sense else None, limit)


def by_keyword(db: Transaction, selection: Selection, query: str, limit: int) -> list[Hit]:
    """Plain BM25's order, for a caller that judges the hits itself."""
    question = understand(db, selection, query)
    ids = candidates.by_keyword(db, question)(selection, 10 * limit)
    found = sorted(passages.load(db, selection, ids, None), key=lambda it: ids.index(it.id))
    best = {it.note: it for it in reversed(found)}
    ordered = [it for it in found if best[it.note] is it][:limit]
    return _present(db, selection, question, [(it, 1 / place, None) for place, it in enumerate(ordered, 1)])


def _present(
    db: Transaction,
    selection: Selection,
    question: Question,
    ranked: Sequence[tuple[Passage, float, dict[str, float] | None]],
) -> list[Hit]:
    ids = [passage.note for passage, _, _ in ranked]
    entries, texts = listing.entries(db, Selection(selection.spaces, selection.home, ids=ids)), listing.texts(db, ids)
    hits = []
    for passage, score, shares in ranked:
        entry, text = entries[passage.note], texts[passage.note][passage.start : passage.start + passage.size]
        shown = snippet(text, question.rarity) or entry.description
        explain = shares and {name: round(share, 3) for name, share in shares.items()}
        hits.append(Hit(**vars(entry), score=round(score, 3), snippet=shown, explain=explain))
    return hits
