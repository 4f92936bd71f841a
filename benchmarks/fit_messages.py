"""Fit the weights that rank messages, and leave each conversation out: python -m benchmarks.fit_messages [STORE]

The loss is the cross-entropy between a softmax over a question's candidates and its evidence. It is convex, so
Newton's method finds the one best answer. LoCoMo's speakers take strict turns, and real people do not, so each
conversation is also fitted in bursts. Recency is not fitted: these questions do not prefer what is new.
"""

import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np

import wellkept
from benchmarks import locomo
from benchmarks.recall import conversation_space, turn_id
from wellkept.memory.core.operation import reads
from wellkept.memory.core.session import Session
from wellkept.memory.retrieval.read import select
from wellkept.recall.search import candidates
from wellkept.recall.search.message_signals import WEIGHTS, Signals
from wellkept.recall.search.question import understand
from wellkept.store import listing

FITTED = [name for name in WEIGHTS if name != "recency"]
SHRINKAGE = 2e-4
STYLES = {"as written": (lambda it: it, 1.5), "in bursts": (locomo.in_bursts, 0.5)}
"""Each form of a conversation, and how much its questions count."""


@dataclass
class Example:
    signals: np.ndarray
    fixed: np.ndarray
    evidence: np.ndarray
    """Each candidate's share of the question's evidence."""
    count: float


@reads("example", "query evidence count", prepare=lambda engine, query, **_: engine.embed_query(query))
def example(session: Session, query: str, evidence: list[str], count: float) -> Example:
    db, selection = session.db, select(session, None, None, None, current=True)
    embedded, _ = session.prepared.within(db, selection.spaces)
    question = understand(db, selection, query)
    found = candidates.gather(db, selection, question, embedded, 10)
    values = Signals(question, embedded.embedding, found).all()
    entries = listing.entries(db, listing.Selection(selection.spaces, ids=[it.note for it in found]))
    shares = [(turn_id(entries[it.note].path) in evidence) / len(evidence) for it in found]
    fitted = np.stack([values[it] for it in FITTED], 1)
    return Example(fitted, WEIGHTS["recency"] * values["recency"], np.array(shares), count)


def fit(examples: list[Example]) -> np.ndarray:
    weights = np.zeros(len(FITTED))
    for _ in range(16):
        gradient, curvature = SHRINKAGE * len(examples) * weights, SHRINKAGE * len(examples) * np.eye(len(weights))
        for it in examples:
            scores = it.signals @ weights + it.fixed
            belief = np.exp(scores - scores.max())
            belief /= belief.sum()
            centred = it.signals - belief @ it.signals
            gradient -= it.count * it.evidence @ centred
            curvature += it.count * it.evidence.sum() * (centred.T * belief) @ centred
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(np.linalg.norm(step) / 2, 1)
    return weights


def recall(examples: list[Example], weights: np.ndarray) -> list[float]:
    return [it.evidence[np.argsort(-(it.signals @ weights + it.fixed))[:10]].sum() for it in examples]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, wellkept.open(next(iter(sys.argv[1:]), scratch)) as store:
        folds = defaultdict(dict)
        for conversation, (style, (restyle, count)) in product(locomo.load(), STYLES.items()):
            memory = conversation_space(store, styled := restyle(conversation))
            folds[conversation.name][style] = [
                memory._client.call(example, it.text, sorted(it.evidence), count) for it in styled.questions
            ]

    def fit_without(left_out: str | None) -> np.ndarray:
        return fit([it for name, fold in folds.items() if name != left_out for some in fold.values() for it in some])

    weights, others = fit_without(None), {name: fit_without(name) for name in folds}
    print({name: round(float(weight), 1) for name, weight in zip(FITTED, weights, strict=True)})
    for style in STYLES:
        fitted = [score for fold in folds.values() for score in recall(fold[style], weights)]
        unseen = [score for name, fold in folds.items() for score in recall(fold[style], others[name])]
        print(f"{style}: recall@10 {np.mean(fitted):.3f}, and {np.mean(unseen):.3f} with each left out in turn")


if __name__ == "__main__":
    main()
