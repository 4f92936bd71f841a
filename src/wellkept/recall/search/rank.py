"""The third stage of a search: scoring the candidates, and leaving out those that are no answer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wellkept.embeddings.embedding import Array, Embedding
from wellkept.recall.search.question import Question
from wellkept.recall.search.signals import WEIGHTS, Signals
from wellkept.store.passages import Passage

ANSWERS, RELATED = 0.61, 0.55
"""The fit that the best passage needs for a search to have hits at all, and that a note then needs to be one."""
AMONG_FEW, FEW, MANY = 0.4, 8, 100
"""The best of a few passages is seldom near by chance, so it alone is a hit from a lower fit."""
ENOUGH_TERMS = 0.5


@dataclass(frozen=True, slots=True)
class Ranked:
    passage: Passage
    score: float
    shares: dict[str, float]


def rank(question: Question, embedding: Embedding | None, passages: Sequence[Passage], limit: int) -> list[Ranked]:
    """The best passage of each of the best notes."""
    signals = Signals(question, embedding, passages)
    shares = {name: WEIGHTS[name] * value for name, value in signals.all().items()}
    scores = np.sum(list(shares.values()), axis=0)
    worthy = _worthy(signals, passages, question.among)
    best: dict[int, Ranked] = {}
    for n in np.lexsort((-np.arange(len(scores)), -scores)):
        if worthy[n] and passages[n].note not in best:
            best[passages[n].note] = Ranked(passages[n], float(scores[n]), {k: float(v[n]) for k, v in shares.items()})
        if len(best) == limit:
            break
    return list(best.values())


def _worthy(signals: Signals, passages: Sequence[Passage], among: int) -> Array:
    """Nearness always has a winner, so it needs a floor. A match by keyword that no model has judged does not."""
    unread = np.array([it.signs is None for it in passages])
    by_keyword = signals.coverage >= np.where(unread, 1e-9, ENOUGH_TERMS)
    answered = by_keyword.any() or signals.fit.max() >= ANSWERS
    least = np.interp(np.log(max(among, 1)), np.log([FEW, MANY]), [AMONG_FEW, ANSWERS])
    alone: Array = (np.arange(len(passages)) == signals.fit.argmax()) & (signals.fit >= least)
    # A message can be the answer for what is said around it.
    worthy: Array = by_keyword | (answered & (signals.is_message | (signals.fit >= RELATED)))
    return worthy if answered else alone
