"""Fit the signals' weights on LoCoMo, and score them with each conversation left out: python -m benchmarks.fit [STORE]

The loss is the cross-entropy between a softmax over a question's candidates and its evidence. It is convex, so
Newton's method finds the one best answer. Recency is not fitted: these questions do not prefer what is new.
"""

import sys
import tempfile
from dataclasses import dataclass

import numpy as np

import wellkept
from benchmarks import locomo
from benchmarks.recall import conversation_space, turn_id
from wellkept.memory.core.operation import reads
from wellkept.memory.core.session import Session
from wellkept.memory.retrieval.read import select
from wellkept.recall.search import candidates
from wellkept.recall.search.question import understand
from wellkept.recall.search.signals import WEIGHTS, Signals
from wellkept.store import listing

FITTED = [name for name in WEIGHTS if name != "recency"]
SHRINKAGE = 2e-4


@dataclass
class Example:
    signals: np.ndarray
    fixed: np.ndarray
    evidence: np.ndarray
    """Each candidate's share of the question's evidence."""


@reads("example", "query evidence", prepare=lambda engine, query, **_: engine.embed_query(query)[0])
def example(session: Session, query: str, evidence: list[str]) -> Example:
    db, embedded, selection = session.db, session.prepared, select(session, None, None, None, current=True)
    question = understand(db, selection, query)
    found = candidates.gather(db, selection, question, embedded, 10)
    values = Signals(question, embedded.embedding, found).all()
    entries = listing.entries(db, listing.Selection(selection.spaces, ids=[it.note for it in found]))
    shares = [(turn_id(entries[it.note].path) in evidence) / len(evidence) for it in found]
    return Example(np.stack([values[it] for it in FITTED], 1), WEIGHTS["recency"] * values["recency"], np.array(shares))


def fit(examples: list[Example]) -> np.ndarray:
    weights = np.zeros(len(FITTED))
    for _ in range(16):
        gradient, curvature = SHRINKAGE * len(examples) * weights, SHRINKAGE * len(examples) * np.eye(len(weights))
        for it in examples:
            scores = it.signals @ weights + it.fixed
            belief = np.exp(scores - scores.max())
            belief /= belief.sum()
            centred = it.signals - belief @ it.signals
            gradient -= it.evidence @ centred
            curvature += it.evidence.sum() * (centred.T * belief) @ centred
        step = np.linalg.solve(curvature, gradient)
        weights -= step / max(np.linalg.norm(step) / 2, 1)
    return weights


def recall(examples: list[Example], weights: np.ndarray) -> list[float]:
    return [it.evidence[np.argsort(-(it.signals @ weights + it.fixed))[:10]].sum() for it in examples]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, wellkept.open(next(iter(sys.argv[1:]), scratch)) as store:
        folds = {}
        for conversation in locomo.load():
            memory = conversation_space(store, conversation)
            folds[conversation.name] = [
                memory._client.call(example, it.text, sorted(it.evidence)) for it in conversation.questions
            ]
    everything = [it for fold in folds.values() for it in fold]
    weights, left_out = fit(everything), []
    print({name: round(float(weight), 1) for name, weight in zip(FITTED, weights, strict=True)})
    size, reach = np.mean([len(it.fixed) for it in everything]), np.mean([it.evidence.sum() for it in everything])
    print(f"{size:.0f} candidates a question hold {reach:.3f} of the evidence")
    print(f"fitted on all five: recall@10 {np.mean(recall(everything, weights)):.3f}")
    for name, fold in folds.items():
        scores = recall(fold, fit([it for other, rest in folds.items() if other != name for it in rest]))
        left_out += scores
        print(f"{name} left out: {np.mean(scores):.3f}")
    print(f"each left out in turn: {np.mean(left_out):.3f}")


if __name__ == "__main__":
    main()
