"""The third stage of a search: scoring the candidates, and leaving out those that are no answer."""

from collections.abc import Sequence

import numpy as np

from wellkept.embeddings.embedding import Array, Embedding
from wellkept.recall.search.candidates import Ranked
from wellkept.recall.search.question import Question
from wellkept.recall.search.signals import WEIGHTS, Signals
from wellkept.store.passages import Passage

ANSWER_FIT, RELATED_FIT = 0.61, 0.55
"""The fit that the best passage needs for a search to have hits at all, and that a note then needs to be one."""
FIT_AMONG_FEW, FEW, MANY = 0.4, 8, 100
"""The best of `FEW` passages is seldom near by chance, so it alone is a hit from a lower fit, which rises to `MANY`."""
MIN_COVERAGE = 0.5


def rank(question: Question, embedding: Embedding | None, passages: Sequence[Passage], limit: int) -> list[Ranked]:
    """Return the best passage of each of up to `limit` notes that match well enough, best first."""
    signals = Signals(question, embedding, passages)
    shares = {name: WEIGHTS[name] * value for name, value in signals.all().items()}
    scores = np.sum(list(shares.values()), axis=0)
    relevant = _relevant(signals, passages, question.among)
    best: dict[int, Ranked] = {}
    for n in np.lexsort((-np.arange(len(scores)), -scores)):
        if relevant[n] and passages[n].note not in best:
            best[passages[n].note] = (passages[n], float(scores[n]), {k: float(v[n]) for k, v in shares.items()})
        if len(best) == limit:
            break
    return list(best.values())


def _relevant(signals: Signals, passages: Sequence[Passage], among: int) -> Array:
    """Return whether each passage matches well enough to be a hit. `among` is how many are in view."""
    # Some vector is always nearest, so meaning needs a threshold. A keyword match that has no vector does not.
    no_vector = np.array([it.signs is None for it in passages])
    by_keyword = signals.coverage >= np.where(no_vector, 1e-9, MIN_COVERAGE)
    if by_keyword.any() or signals.fit.max() >= ANSWER_FIT:
        # A message can be the answer for what is said around it.
        return np.asarray(by_keyword | signals.is_message | (signals.fit >= RELATED_FIT))
    least = np.interp(np.log(max(among, 1)), np.log([FEW, MANY]), [FIT_AMONG_FEW, ANSWER_FIT])
    return np.asarray((np.arange(len(passages)) == signals.fit.argmax()) & (signals.fit >= least))
