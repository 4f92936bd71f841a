"""Search, in four stages that both databases share: understand, gather, rank and present."""

from collections.abc import Mapping

from wellkept.embeddings.engine import EmbeddedQuery, Engine, Query
from wellkept.model.errors import TooLarge
from wellkept.model.results import Hit, Hits
from wellkept.recall.search import candidates, note_scores, rank
from wellkept.recall.search.candidates import Ranked
from wellkept.recall.search.question import Question, understand
from wellkept.store import listing, passages
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.passages import snippet

MAX_QUERY = 10_000

_NO_SHARES = dict.fromkeys(
    "keywords words meaning sameness neighbours answer thread speaker date time length recency".split(),  # noqa: SIM905
    0.0,
)
"""Programs may look these signals up in any hit's `explain`, so one that played no part is there as 0."""


def prepare(engine: Engine, query: str, **_: object) -> Query:
    """Return a query with its embedding, before a search's transaction begins, or raise `TooLarge`."""
    if len(query) > MAX_QUERY:
        raise TooLarge(f"the query has {len(query)} characters; the limit is {MAX_QUERY}. Ask a shorter question.")
    return engine.embed_query(query)


def search(
    db: Transaction, selection: Selection, query: str, limit: int, embedded: EmbeddedQuery | None, *, explain: bool
) -> Hits:
    """Return a hit for each of the best notes, best first. Without `embedded`, the search is by keyword only."""
    question = understand(db, selection, query)
    found = candidates.gather(db, selection, question, embedded, limit)
    ranked = rank.rank(question, embedded.embedding if embedded else None, found, limit)
    return Hits(_present(db, selection, [question], ranked, explain=explain), weak=rank.is_weak(ranked))


def bearing_on(
    db: Transaction,
    selection: Selection,
    readings: Mapping[str, EmbeddedQuery | None],
    limit: int,
    *,
    explain: bool = False,
) -> list[Hit]:
    """Return hits for the notes that bear on any reading of a prompt, best first. The selection holds no messages."""
    questions, scored = [understand(db, selection, text) for text in readings], []
    for question, embedded in zip(questions, readings.values(), strict=True):
        found = candidates.gather(db, selection, question, embedded, limit)
        scored += note_scores.score(question, embedded.embedding if embedded else None, found)
    ranked = note_scores.best_of_each([it for it in scored if it.score >= note_scores.BEARS])
    return _present(db, selection, questions, ranked[:limit], explain=explain)


def by_keyword(db: Transaction, selection: Selection, query: str, limit: int) -> list[Hit]:
    """Return hits in plain BM25 order, with no threshold, for a caller that judges them itself."""
    question = understand(db, selection, query)
    ids = candidates.by_keyword(db, question)(selection, 10 * limit)
    found = sorted(passages.load(db, selection, ids, None), key=lambda it: ids.index(it.id))
    best = {it.note: it for it in reversed(found)}
    ordered = [it for it in found if best[it.note] is it][:limit]
    return _present(db, selection, [question], [Ranked(it, 1 / place, {}) for place, it in enumerate(ordered, 1)])


def _present(
    db: Transaction, selection: Selection, questions: list[Question], ranked: list[Ranked], *, explain: bool = False
) -> list[Hit]:
    ids = [it.passage.note for it in ranked]
    weights = {form: it.rarity[term] for it in questions for term in it.rarity for form in it.forms(term)}
    notes = listing.with_texts(db, Selection(selection.spaces, selection.home, ids=ids)) if ids else {}
    hits = []
    for passage, score, shares, *_ in ranked:
        entry, text = notes[passage.note]
        shown = snippet(text[passage.start : passage.start + passage.size], weights) or entry.description
        rounded = {name: round(share, 3) for name, share in (_NO_SHARES | shares).items()} if explain else None
        hits.append(Hit(**vars(entry), score=round(score, 3), snippet=shown, explain=rounded))
    return hits
