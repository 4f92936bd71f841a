"""The second stage of a search: the few hundred passages worth ranking. Every filter applies before any cut."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate
from typing import NamedTuple

from wellkept.embeddings.engine import EmbeddedQuery
from wellkept.recall.search.question import Question
from wellkept.store import passages, postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.store.passages import Passage

FROM_EACH_SOURCE = 30
"""The fewest passages to ask of each source. Each message among this many also brings two turns on either side."""
AMONG_MESSAGES = 150
"""Passages to ask of a source that finds messages, since a message can rise far on what is said around it."""
MAX_SCANNED = 1000
"""Postings to read for the rarest terms. Commoner terms only add to the scores of the passages found that way."""
_CONTEXT_WEIGHT = 0.1
_REPORTING_DELAY = timedelta(10)

Source = Callable[[Selection, int], list[int]]
"""A function that returns the ids of a selection's best passages, best first, up to a limit."""


class Ranked(NamedTuple):
    """A candidate, its score, and each signal's share of that score."""

    passage: Passage
    score: float
    shares: dict[str, float]
    coverage: float = 1
    """The share of the question's weight that lies in terms which the passage has."""
    fit: float | None = None
    """How near it is in meaning, on a scale that does not depend on the other candidates. None without a vector."""


def by_keyword(db: Transaction, question: Question) -> Source:
    """Return a source that orders passages by their BM25 score for the question."""
    weights: dict[str, float] = {}
    for term, rarity in question.rarity.items():
        for form in filter(question.counts.__contains__, question.forms(term)):
            weights[form] = weights.get(form, 0) + rarity * (_CONTEXT_WEIGHT if term in question.about_context else 1)
    if question.speaker and question.about_context.issuperset(weights):
        weights[question.speaker] = 1
    by_weight = sorted(weights, key=lambda term: -weights[term])
    scanned = accumulate(question.counts.get(term, 0) for term in by_weight)
    cut = max(1, bisect_right(list(scanned), MAX_SCANNED))
    rare, common = ({term: weights[term] for term in part} for part in (by_weight[:cut], by_weight[cut:]))

    def best(selection: Selection, limit: int) -> list[int]:
        found = postings.best(db, selection, rare, common, limit)
        return postings.best(db, selection, weights, {}, limit) if common and len(found) < limit else found

    return best


def gather(
    db: Transaction, selection: Selection, question: Question, embedded: EmbeddedQuery | None, notes: int
) -> list[Passage]:
    """Return keyword and vector matches from at least `notes` notes if so many match, and the turns around them."""
    if not question.rarity:
        return []
    sources = [by_keyword(db, question)]
    if embedded:
        find, signs = embedded.nearest.find, embedded.embedding.signs
        sources.append(lambda within, size: find(db, within, embedded.model, signs, size, question.among))
    model = embedded.model if embedded else None
    found: dict[int, Passage] = {}
    leading: list[int] = []

    def load(ids: list[int]) -> set[int]:
        """Add passages to `found`, and return the ids of their notes."""
        found.update((it.id, it) for it in passages.load(db, selection, [id for id in ids if id not in found], model))
        return {found[id].note for id in ids}

    for within in _selections(selection, question):
        for source in sources:
            size = max(FROM_EACH_SOURCE, 2 * notes)
            ids = source(within, size)
            seen = load(ids)
            leading += ids[:FROM_EACH_SOURCE]
            if len(ids) == size < AMONG_MESSAGES and any(found[id].place is not None for id in ids):
                size = AMONG_MESSAGES
                ids = source(within, size)
                seen = load(ids)
            while len(ids) == size and len(seen) < notes:  # A few long notes took every place.
                ids = source(replace(within, without=list(seen)), size)
                seen |= load(ids)
    places = {found[id].place for id in leading} - {None}
    around = {place + turns for place in places if place for turns in (-2, -1, 1, 2)}
    around -= {it.place for it in found.values()}
    found |= {it.id: it for it in passages.at_places(db, selection, sorted(around), model)}
    return _with_variants([_if_understood(found[id], embedded) for id in sorted(found)], question)


def _if_understood(passage: Passage, embedded: EmbeddedQuery | None) -> Passage:
    """Return a passage, without its vectors if the model cannot read it, so that it is ranked by keyword."""
    if embedded and not embedded.understands(passage.terms):
        return passage._replace(signs=None, words=None, stated=None)
    return passage


def _with_variants(found: list[Passage], question: Question) -> list[Passage]:
    """Write each of the question's terms after its variants in the passages' terms, so that ranking counts them."""
    meant = defaultdict(list)
    for term, forms in question.variants.items():
        for form in forms:
            meant[form].append(term)

    def extend(passage: Passage) -> Passage:
        if meant.keys().isdisjoint(terms := passage.terms.split()):
            return passage
        return passage._replace(terms=" ".join(it for term in terms for it in (term, *meant.get(term, ()))))

    return list(map(extend, found)) if meant else found


def _selections(selection: Selection, question: Question) -> Iterator[Selection]:
    """Yield the selection, and then its messages from in or soon after the period that the question names."""
    yield selection
    if (period := question.period) and selection.section in (None, "chat"):
        start, end = period.start, period.end + _REPORTING_DELAY
        since, until = max(start, selection.since or start), min(end, selection.until or end)
        yield replace(selection, section="chat", since=since, until=until)
