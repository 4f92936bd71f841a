"""The signals that rank notes, for a search and for recall. Those by keyword need no numpy, so a hook can use them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from statistics import fmean
from typing import TYPE_CHECKING

from wellkept.recall.search.index import bm25
from wellkept.recall.search.question import Question
from wellkept.store.passages import Passage
from wellkept.text.terms import FUNCTION_WORDS

if TYPE_CHECKING:
    from wellkept.embeddings.embedding import Embedding

FACT_SIZE, DOCUMENT_SIZE = 120, 300
"""A note of up to so many characters is a fact, and from so many a document. One between is partly each."""
CROWD = 10
"""How many of the best notes show what score a query gets by chance."""
_UNRELATED = 0.35
"""The usual strength of an unrelated note, which stands in for those that a small space lacks."""
_OPENING = [math.exp(-place / 4) for place in range(12)]
_LONG_WORD = 9
_LONG_QUERY = 24
_SMALL_SPACE, _LARGE_SPACE = 5, 60


@dataclass(slots=True)
class Measured:
    """A note's signals, each the highest among its passages, and the passage that matches best."""

    passage: Passage
    signals: dict[str, float]
    size: int
    """How far into the note its candidate passages reach."""

    @property
    def brevity(self) -> float:
        """1 for a fact and 0 for a document."""
        return min(1, max(0, math.log(DOCUMENT_SIZE / max(self.size, 1), DOCUMENT_SIZE / FACT_SIZE)))


def measure(question: Question, embedding: "Embedding | None", passages: Sequence[Passage]) -> list[Measured]:
    """Return the signals of the passages' notes. With an embedding, which the passages must have, there are more."""
    if not passages:
        return []
    weights = _term_weights(question, embedding)
    total = math.fsum(weights.values())
    found = [_by_keyword(weights, total, it) for it in passages]
    if embedding:
        from wellkept.recall.search.note_meaning import by_meaning

        for name, values in by_meaning(weights, embedding, passages).items():
            for signals, value in zip(found, values.tolist(), strict=True):
                signals[name] = value
    notes: dict[int, Measured] = {}
    for passage, signals in sorted(zip(passages, found, strict=True), key=lambda it: -_strength(it[1])):
        if note := notes.get(passage.note):
            note.signals = {name: max(value, note.signals[name]) for name, value in signals.items()}
            note.size = max(note.size, passage.start + passage.size)
        else:
            notes[passage.note] = Measured(passage, signals, passage.start + passage.size)
    strengths = sorted((_strength(it.signals) for it in notes.values()), reverse=True)
    shared = {
        "crowd": fmean([*strengths, *[_UNRELATED if embedding else 0] * CROWD][:CROWD]),
        "query": math.log(min(len(weights), _LONG_QUERY) + 1),
        "base": 1.0,
    }
    # A small space has no crowd to show that a partial match is common.
    few = math.log(_LARGE_SPACE / min(max(question.among, _SMALL_SPACE), _LARGE_SPACE))
    for note in notes.values():
        note.signals |= shared | {"few": few * (1 - note.signals["coverage"])}
    return list(notes.values())


def _term_weights(question: Question, embedding: "Embedding | None") -> dict[str, float]:
    """Weigh each term from 0 to 1, by how rare it is in the spaces and in the language. Rare words tend to be long."""
    # A few passages cannot show that a term is common, so they are counted as if among others that lack it.
    among = max(question.among, _LARGE_SPACE)
    more, most = math.log((among + 1) / (question.among + 1)), math.log(2 * among + 2)
    known = embedding.rarity if embedding else {}
    return {
        term: max((rarity + more) / most, 0.05) * known.get(term, min(len(term.encode()) / _LONG_WORD, 1))
        for term, rarity in question.rarity.items()
    }


def _by_keyword(weights: Mapping[str, float], total: float, passage: Passage) -> dict[str, float]:
    terms = passage.terms.split()
    if not (shared := weights.keys() & terms):  # As with most that were found by meaning.
        return dict.fromkeys(("keywords", "coverage", "title"), 0.0)
    opening = dict(zip(_OPENING, filterfalse(FUNCTION_WORDS.__contains__, terms), strict=False))
    return {
        "keywords": math.log1p(math.fsum([weights[term] * bm25(terms.count(term), len(terms)) for term in shared])),
        "coverage": math.fsum(map(weights.__getitem__, shared)) / total,
        "title": sum([share for share, term in opening.items() if term in shared]) / (sum(opening) or 1),
    }


def _strength(signals: Mapping[str, float]) -> float:
    """Return a rough score that needs no fitted weights."""
    return signals["keywords"] / 4 + signals.get("words", 0) + signals.get("meaning", 0) + signals.get("opening", 0)
