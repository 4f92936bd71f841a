"""The second stage of a search: the few hundred passages worth ranking. Every filter applies before any cut."""

from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from itertools import accumulate

from wellkept.recall.search.question import Question
from wellkept.store import passages, postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.store.passages import Passage

FROM_EACH_SOURCE = 30
"""Messages among them bring the two turns on either side."""
AMONG_MESSAGES = 150
"""A message can rise far on what is said around it, so more of them get a close look."""
SCANNED = 1000
"""Postings to read for the rarest terms. Commoner terms only add to the scores of the passages found that way."""
_CONTEXT_WEIGHT = 0.1
_TOLD_WITHIN = timedelta(10)

Source = Callable[[Selection, int], list[int]]
"""Gives the ids of the best passages of a selection, best first."""


def by_keyword(db: Transaction, question: Question) -> Source:
    weights = {
        term: rarity * (_CONTEXT_WEIGHT if term in question.about_context else 1)
        for term, rarity in question.rarity.items()
        if term in question.counts
    }
    if question.speaker and question.about_context.issuperset(weights):
        weights[question.speaker] = 1
    by_weight = sorted(weights, key=lambda term: -weights[term])
    scanned = accumulate(question.counts.get(term, 0) for term in by_weight)
    cut = max(1, sum(total <= SCANNED for total in scanned))
    rare, common = ({term: weights[term] for term in part} for part in (by_weight[:cut], by_weight[cut:]))

    def best(selection: Selection, limit: int) -> list[int]:
        found = postings.best(db, selection, rare, common, limit)
        return postings.best(db, selection, weights, {}, limit) if common and len(found) < limit else found

    return best


def gather(
    db: Transaction, selection: Selection, question: Question, sources: list[Source], model: int | None, notes: int
) -> list[Passage]:
    """Passages of at least so many `notes`, where that many match."""
    found: dict[int, Passage] = {}
    leading: list[int] = []

    def load(ids: list[int]) -> set[int]:
        """Gives their notes."""
        found.update((it.id, it) for it in passages.load(db, selection, [id for id in ids if id not in found], model))
        return {found[id].note for id in ids}

    for within in [selection, *_in_period(selection, question)]:
        for source in sources:
            ids = source(within, size := max(FROM_EACH_SOURCE, 2 * notes))
            seen = load(ids)
            leading += ids[:FROM_EACH_SOURCE]
            if len(ids) == size < AMONG_MESSAGES and any(found[id].place is not None for id in ids):
                seen = load(ids := source(within, size := AMONG_MESSAGES))
            while len(ids) == size and len(seen) < notes:  # A few long notes took every place.
                seen |= load(ids := source(replace(within, without=list(seen)), size))
    places = {found[id].place for id in leading} - {None}
    around = {place + turns for place in places if place for turns in (-2, -1, 1, 2)}
    around -= {it.place for it in found.values()}
    found |= {it.id: it for it in passages.at_places(db, selection, sorted(around), model)}
    return [found[id] for id in sorted(found)]


def _in_period(selection: Selection, question: Question) -> list[Selection]:
    if not (period := question.period):
        return []
    since, until = period.start, period.end + _TOLD_WITHIN
    return [replace(selection, since=max(since, selection.since or since), until=min(until, selection.until or until))]
