"""The third stage of a search: ranking notes and messages apart, merging them, and leaving out what is no answer."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from wellkept.recall.search import note_scores
from wellkept.recall.search.candidates import Ranked
from wellkept.recall.search.question import Question
from wellkept.store.passages import Passage

if TYPE_CHECKING:
    from wellkept.embeddings.embedding import Embedding

STRONG_FIT, ANSWER_FIT, RELATED_FIT = 0.8, 0.61, 0.55
"""The fit below which hits are weak, the fit that a search needs to have hits at all, and that each note then needs."""
FIT_AMONG_FEW, FEW, MANY = 0.4, 8, 100
"""The best of `FEW` passages is seldom near by chance, so it alone is a hit from a lower fit, which rises to `MANY`."""
STRONG_COVERAGE, MIN_COVERAGE = 0.75, 0.5
LIKELY = note_scores.BEARS - 1
"""The score from which a note is a hit on a loose fit too. Someone who asks can be given more than recall would."""
_SCORE_OF_FIT = 8
_COVERAGE_AS_FIT = 1.2


def rank(question: Question, embedding: "Embedding | None", passages: Sequence[Passage], limit: int) -> list[Ranked]:
    """Return the best passage of each of up to `limit` notes and messages that match well enough, best first."""
    notes = note_scores.score(question, embedding, [it for it in passages if it.place is None])
    messages = []
    if said := [it for it in passages if it.place is not None]:
        from wellkept.recall.search import message_signals  # It needs numpy, which is slow to import.

        messages = note_scores.best_of_each(message_signals.score(question, embedding, said))
    return _relevant(_merge(notes, messages), question.among)[:limit]


def is_weak(found: Sequence[Ranked]) -> bool:
    """Whether there are hits, but none of the first three is near in meaning or has most of the question's terms."""
    return bool(found) and not any(it.coverage >= STRONG_COVERAGE or (it.fit or 0) >= STRONG_FIT for it in found[:3])


def _merge(notes: list[Ranked], messages: list[Ranked]) -> list[Ranked]:
    """Put the two rankings on one scale, by shifting the messages until the best of each differ as their fits do."""
    if not (notes and messages):
        return notes or messages
    note, message = (max(_closeness(it) for it in kind[:3]) for kind in (notes, messages))
    shift = notes[0].score - messages[0].score + _SCORE_OF_FIT * (message - note)
    shifted = [it._replace(score=it.score + shift, shares=it.shares | {"among_notes": shift}) for it in messages]
    return sorted(notes + shifted, key=lambda it: -it.score)


def _closeness(found: Ranked) -> float:
    return _COVERAGE_AS_FIT * found.coverage if found.fit is None else found.fit


def _relevant(found: list[Ranked], among: int) -> list[Ranked]:
    """Return those that match well enough to be hits. `among` is how many passages are in view."""
    if any(_matches(it, ANSWER_FIT) for it in found):
        # A message can be the answer for what is said around it.
        return [it for it in found if it.passage.place is not None or _matches(it, RELATED_FIT)]
    size = min(1, max(0, math.log(max(among, 1) / FEW, MANY / FEW)))
    least = FIT_AMONG_FEW + size * (ANSWER_FIT - FIT_AMONG_FEW)
    return [it for it in found if (it.fit or 0) >= least][:1]


def _matches(found: Ranked, least_fit: float) -> bool:
    """Some vector is always nearest, so meaning needs a threshold. A keyword match that has no vector does not."""
    if found.fit is None:
        return found.coverage > 0
    likely = found.passage.place is None and found.score >= LIKELY and found.fit >= FIT_AMONG_FEW
    return likely or found.coverage >= MIN_COVERAGE or found.fit >= least_fit
