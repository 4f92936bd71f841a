"""The signals that rank messages. Each is a number for every passage; a score is their weighted sum."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wellkept.embeddings.embedding import SAME_STEM_LIKENESS, Array, Embedding, cosines, rows
from wellkept.recall.search.candidates import Ranked
from wellkept.recall.search.index import ASKED, USUAL_LENGTH, bm25
from wellkept.recall.search.question import Question
from wellkept.store.notes import TURNS
from wellkept.store.passages import Passage
from wellkept.text.terms import terms

WEIGHTS = {
    "keywords": 0.8,
    "words": 7.6,
    "meaning": 3.0,
    "sameness": -4.0,
    "topic": 4.4,
    "thread": 1.8,
    "speaker": 2.3,
    "date": 6.0,
    "time": 1.9,
    "length": 0.6,
    "recency": 0.1,
}
"""All but `recency` come from `python -m benchmarks.fit_messages`."""

COSINE_WITHOUT_VECTOR = 0.45
TOPIC_TURNS = 20

_MICROSECONDS_A_DAY = 86_400e6
_TIME_WORDS = """yesterday today tonight tomorrow ago last next recently since weekend week month year daily weekly hour
monday tuesday wednesday thursday friday saturday sunday"""
_TIME_TERMS = frozenset(terms(_TIME_WORDS))


def score(question: Question, embedding: Embedding | None, passages: Sequence[Passage]) -> list[Ranked]:
    """Return each of the messages' passages with its score."""
    signals = Signals(question, embedding, passages)
    rows = np.stack([WEIGHTS[name] * value for name, value in signals.all().items()], axis=1).tolist()
    found = zip(passages, rows, signals.coverage.tolist(), signals.fit.tolist(), strict=True)
    return [
        Ranked(it, sum(shares), dict(zip(WEIGHTS, shares, strict=True)), coverage, fit if it.signs else None)
        for it, shares, coverage, fit in found
    ]


class Signals:
    """The signals of one search. Each key of `WEIGHTS` names a method that returns a value for every passage.

    Matrices here have a row for each of the question's terms and a column for each passage.
    """

    def __init__(self, question: Question, embedding: Embedding | None, passages: Sequence[Passage]) -> None:
        self._question = question
        self._embedding = embedding
        self._passages = passages
        self._place = np.array([it.place for it in passages])
        self._dated = np.array([it.dated for it in passages]) / _MICROSECONDS_A_DAY
        self._stated, _, self._asked = zip(*(f" {it.terms} ".partition(ASKED) for it in passages), strict=True)

    def all(self) -> dict[str, Array]:
        return {name: getattr(self, name)() for name in WEIGHTS}

    def keywords(self) -> Array:
        """BM25, where a message may borrow a term from the turns around it. The best candidate has 1."""
        own, beside = self._bm25, self._beside
        shared = np.maximum.reduce([own, 0.7 * beside(own, -1), 0.5 * beside(own, 1), 0.5 * beside(own, -2)])
        return _scale_to_max(self._weigh(shared))

    def words(self) -> Array:
        """How like the question's words the passage's likest words are. A reply borrows those of what it answers."""
        (stated, asked), beside = self._likeness, self._beside
        either = np.maximum(stated, asked)
        around = np.maximum.reduce([asked, beside(stated, -1), beside(either, 1), beside(either, -2)])
        return self._weigh(np.maximum.reduce([stated, beside(asked, -1), 0.8 * around, 0.7 * beside(either, 2)]))

    def meaning(self) -> Array:
        """The cosine between question and passage."""
        return self._cosine

    def sameness(self) -> Array:
        """How like the other candidates a message is. What resembles everything, such as small talk, is no answer."""
        likeness = np.zeros(len(self._passages))
        if self._embedding and self._signs:
            columns, signs = self._signs
            centre = 2 * np.unpackbits(signs.view(np.uint8), axis=1, count=len(self._embedding.whole)).mean(axis=0) - 1
            found = cosines(centre[None], signs)[0] * np.abs(centre).mean()
            likeness[columns] = found - found.mean()
        return likeness

    def topic(self) -> Array:
        """`words`, among all the messages around, whoever wrote them. A word counts for less the further off it is."""
        order = np.argsort(self._place, kind="stable")
        at = np.diff(self._place[order], prepend=0).clip(max=50 * TOPIC_TURNS).cumsum() / TOPIC_TURNS
        logs = np.log(np.maximum(*self._likeness).clip(min=1e-9))[:, order]
        before = np.maximum.accumulate(logs + at, axis=1) - at
        after = np.maximum.accumulate((logs - at)[:, ::-1], axis=1)[:, ::-1] + at
        return self._weigh(np.exp(np.maximum(before, after))[:, order.argsort()])

    def thread(self) -> Array:
        """How well the best passage of the same thread matches."""
        _, thread = np.unique(self._place // TURNS, return_inverse=True)
        best = np.zeros(len(thread))
        np.maximum.at(best, thread, self._own_match)
        return best[thread]

    def speaker(self) -> Array:
        """1 if the question names the message's speaker, and otherwise 0."""
        return np.array([f" {self._question.speaker} " in it for it in self._stated], float)

    def date(self) -> Array:
        """1 within the period that the question names, fading outside it: slower after, when people report things."""
        if not (period := self._question.period):
            return np.zeros(len(self._passages))
        start, end = (it.timestamp() / 86400 for it in (period.start, period.end))
        dated = self._dated + (np.round(((start + end) / 2 - self._dated) / 365.25) * 365.25 if period.any_year else 0)
        days: Array = np.maximum(np.maximum(3 * (start - dated), dated - end), 0)
        return np.exp(-days / 7)

    def time(self) -> Array:
        """1 if the question asks when and the passage speaks of a time, and otherwise 0."""
        asks = self._question.asks_when
        return np.array([asks and not _TIME_TERMS.isdisjoint(it.split()) for it in self._stated], float)

    def length(self) -> Array:
        """A penalty for a short message, which seldom holds a fact."""
        share: Array = np.array([it.count(" ") for it in self._stated]) / USUAL_LENGTH
        return np.asarray(np.minimum(np.log(share), 0))

    def recency(self) -> Array:
        """1 for the newest candidate, fading with age. Its weight is only enough to settle a tie."""
        days: Array = self._dated.max() - self._dated
        return np.exp(-days / 180)

    @cached_property
    def fit(self) -> Array:
        """How well a passage answers, on a scale that does not depend on the other candidates."""
        return np.asarray(self.words() + self._cosine)

    @cached_property
    def coverage(self) -> Array:
        """The share of the question's weight that lies in terms which the passage has."""
        return self._weigh(self._bm25 > 0)

    @cached_property
    def _weights(self) -> Array:
        """Each term's share of the question, but for the speaker and the date, which are matched apart."""
        rarity = np.array(list(self._question.rarity.values()))[:, None]
        said = np.array([term not in self._question.about_context for term in self._question.rarity])[:, None]
        weights = np.where(said | (not said.any()), rarity, 0)
        return np.asarray(weights / weights.sum(axis=0))

    def _weigh(self, matrix: Array) -> Array:
        return np.asarray((self._weights * matrix).sum(axis=0))

    @cached_property
    def _counts(self) -> tuple[Array, Array]:
        """How often each term occurs in what a passage states, and how often in what it asks."""
        marked = [f" {term} " for term in self._question.rarity]
        stated = np.array([[it.count(term) for it in self._stated] for term in marked])
        return stated, np.array([[it.count(term) for it in self._asked] for term in marked])

    @cached_property
    def _bm25(self) -> Array:
        return np.asarray(bm25(sum(self._counts), np.array([it.terms.count(" ") + 1 for it in self._passages])))

    @cached_property
    def _likeness(self) -> tuple[Array, Array]:
        """How like each term is to the likest word that a passage states, and to the likest that it asks."""
        stated, asked = (SAME_STEM_LIKENESS * (count > 0) for count in self._counts)
        embedded = [(n, it.words, it.stated or 0) for n, it in enumerate(self._passages) if it.words]
        if self._embedding and self._embedding.word_of and embedded:
            query, width = self._embedding.words, len(self._embedding.signs)
            columns, stored, n_stated = map(list, zip(*embedded, strict=True))
            sizes = np.array([len(it) for it in stored]) // (8 * width)
            starts = sizes.cumsum() - sizes
            alike = cosines(query, rows(b"".join(stored), width))
            is_stated = np.arange(sizes.sum()) < np.repeat(starts + n_stated, sizes)
            word = np.array([self._embedding.word_of.get(term, -1) for term in self._question.rarity])
            for likeness, which in ((stated, is_stated), (asked, ~is_stated)):
                best = np.maximum.reduceat(alike * which, starts, axis=1)[word] * (word >= 0)[:, None]
                likeness[:, columns] = np.maximum(likeness[:, columns], best)
        return stated, asked

    @cached_property
    def _cosine(self) -> Array:
        cosine = COSINE_WITHOUT_VECTOR * self.coverage
        if self._embedding and self._signs:
            cosine[self._signs[0]] = cosines(self._embedding.whole[None], self._signs[1])[0]
        return cosine

    @cached_property
    def _signs(self) -> tuple[list[int], Array] | None:
        """The columns of the passages that have vectors, and their signs, or None if none has."""
        read = {n: it.signs for n, it in enumerate(self._passages) if it.signs}
        return (list(read), np.frombuffer(b"".join(read.values()), np.uint64).reshape(len(read), -1)) if read else None

    @cached_property
    def _own_match(self) -> Array:
        """How well a passage matches by itself, from 0 for the hundredth best, or else the worst, to 1 for the best."""
        match = self._weigh(np.maximum(*self._likeness)) + 0.5 * self._cosine + 0.2 * self._weigh(self._bm25)
        return _scale_to_max(np.maximum(match - np.sort(match)[max(len(match) - 100, 0)], 0))

    def _beside(self, matrix: Array, turns: int) -> Array:
        """Return each passage's column from the message `turns` away, or zeros where that is no candidate."""
        order = np.argsort(self._place, kind="stable")
        found = order[np.minimum(np.searchsorted(self._place[order], self._place + turns), len(order) - 1)]
        return np.asarray(matrix[..., found] * (self._place[found] == self._place + turns))


def _scale_to_max(values: Array) -> Array:
    return np.asarray(values / (values.max() or 1))
