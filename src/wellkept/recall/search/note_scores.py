"""Scoring notes. A score is the log of the odds that a note bears on the query, plus a constant."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from wellkept.recall.search.candidates import Ranked
from wellkept.recall.search.note_signals import Measured, measure
from wellkept.recall.search.question import Question
from wellkept.store.passages import Passage

if TYPE_CHECKING:
    from wellkept.embeddings.embedding import Embedding

Weights = Mapping[str, tuple[float, float]]
"""Each signal's weight for a document, and for a fact. `python -m benchmarks.fit_notes` gives them."""

BY_MEANING: Weights = {
    "keywords": (2.15, 0.1),
    "title": (1.92, 0.1),
    "words": (4.53, 6.49),
    "meaning": (7.07, 10.41),
    "opening": (2.34, 7.36),
    "echo": (2.77, 0.44),
    "crowd": (-3.39, -5.84),
    "few": (-1.56, -0.27),
    "query": (-0.06, 0.65),
    "base": (0.13, 0.97),
}
BY_KEYWORD: Weights = {
    "keywords": (4.25, 3.2),
    "title": (4.46, 3.14),
    "coverage": (1.24, 3.52),
    "crowd": (-13.42, -12.49),
    "few": (-1.76, -0.14),
    "query": (0.29, 0.93),
    "base": (1.39, -0.14),
}
BEARS = 5.0
"""The score from which a note is worth giving to an agent that did not ask for it."""


def score(question: Question, embedding: "Embedding | None", passages: Sequence[Passage]) -> list[Ranked]:
    """Return each note's best passage and its score, best first. A passage with no vector is scored by keyword."""
    embedded = [it for it in passages if embedding and it.signs]
    plain = [it for it in passages if not (embedding and it.signs)]
    found = [_weigh(it, BY_MEANING) for it in measure(question, embedding, embedded)]
    found += [_weigh(it, BY_KEYWORD) for it in measure(question, None, plain)]
    return best_of_each(found)


def best_of_each(found: Sequence[Ranked]) -> list[Ranked]:
    """Return the highest ranked passage of each note, best first. Of two that tie, the newer leads."""
    best: dict[int, Ranked] = {}
    for it in sorted(found, key=lambda it: (-it.score, -it.passage.dated, -it.passage.id)):
        best.setdefault(it.passage.note, it)
    return list(best.values())


def _weigh(note: Measured, weights: Weights) -> Ranked:
    signals, brevity = note.signals, note.brevity
    shares = {name: signals[name] * (long + brevity * (short - long)) for name, (long, short) in weights.items()}
    fit = signals["words"] + signals["cosine"] if "cosine" in signals else None
    return Ranked(note.passage, sum(shares.values()), shares, signals["coverage"], fit)
