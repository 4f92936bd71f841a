"""Fit the weights that score notes, and cross-validate them: python -m benchmarks.fit_notes [FOLDER]

FOLDER holds the team's prompts. The model is a logistic regression on whether a note is needed, in which a useful note
counts for part of one. The threshold is where the team's prompts reach `PRECISION`. Both are
fitted anew for each of five folds, and a conversation's prompts are all in one fold.
"""

import sys
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import wellkept
from benchmarks import prompt_sets as sets
from wellkept.embeddings.engine import Engine, Query
from wellkept.memory.core import Session, reads
from wellkept.memory.retrieval import context
from wellkept.recall.search import candidates, prompts
from wellkept.recall.search.note_scores import BEARS, BY_KEYWORD, BY_MEANING
from wellkept.recall.search.note_signals import measure
from wellkept.recall.search.question import understand
from wellkept.store import listing

USEFUL = 0.4
SHRINKAGE, TOGETHER = 0.02, 0.2
"""How hard weights are pulled towards zero, and a signal's two weights towards each other."""
PRECISION, FACT_PRECISION = 0.55, 0.4
LEAST_WEIGHT, CONTEXT = 0.1, ("crowd", "few", "query", "base")
"""A match must never count against a note, which prompts that avoid a fact's words would otherwise teach."""
FOLDS = 5
MODELS = {"BY_MEANING": list(BY_MEANING), "BY_KEYWORD": list(BY_KEYWORD)}


@dataclass
class Example:
    """A prompt's candidates: their ids in the set, and a row of signals each, as a document's and then as a fact's."""

    prompt: sets.Prompt
    ids: list[str]
    rows: np.ndarray

    @property
    def fold(self) -> int:
        return zlib.crc32(self.prompt.conversation.encode()) % FOLDS

    def best(self, weights: np.ndarray, threshold: float = BEARS) -> list[str]:
        scores = self.rows @ weights
        return list(dict.fromkeys(self.ids[n] for n in np.argsort(-scores) if scores[n] >= threshold))[:3]


def embed(engine: Engine, text: str, **_: object) -> Query:
    return engine.embed_query(prompts.ends(text, prompts.MAX_EMBEDDED))


@reads("candidates", "text model", prepare=embed)
def measured(session: Session, text: str, model: str) -> list:
    db, selection = session.db, context.knowledge(session)
    question = understand(db, selection, text)
    embedded = session.prepared.within(db, selection.spaces)[0] if model == "BY_MEANING" else None
    if model == "BY_MEANING" and not embedded:
        return []
    found = measure(question, embedded and embedded.embedding, candidates.gather(db, selection, question, embedded, 3))
    entries = listing.entries(db, listing.Selection(selection.spaces, ids=[it.passage.note for it in found]))
    rows = (np.outer([1 - it.brevity, it.brevity], [it.signals[name] for name in MODELS[model]]) for it in found)
    return [(entries[it.passage.note].id, row.ravel()) for it, row in zip(found, rows, strict=True)]


def collect(store: wellkept.Store, spaces: list[sets.PromptSet]) -> dict[str, list[Example]]:
    examples = {model: [] for model in MODELS}
    for data in spaces:
        memory, ids = sets.fill(store, data)
        for model, names in MODELS.items():
            for prompt in data.prompts:
                found = [
                    it for text in prompts.readings(prompt.text) for it in memory._client.call(measured, text, model)
                ]
                rows = np.array([row for _, row in found]).reshape(-1, 2 * len(names))
                examples[model].append(Example(prompt, [ids[id] for id, _ in found], rows))
    return examples


def regress(weighted: list[tuple[Example, float]], least: np.ndarray) -> np.ndarray:
    """Return the weights of least penalised log loss, by Newton's method. One that falls below `least` stays there."""
    rows = np.concatenate([it.rows for it, _ in weighted])
    counts = np.array([weight for it, weight in weighted for _ in it.ids])
    wanted = np.array(
        [id in it.prompt.needed or USEFUL * (id in it.prompt.useful) for it, _ in weighted for id in it.ids]
    )
    one = np.eye(rows.shape[1] // 2)
    penalty = SHRINKAGE * np.eye(rows.shape[1]) + TOGETHER * np.block([[one, -one], [-one, one]])
    weights, free = np.zeros(rows.shape[1]), np.ones(rows.shape[1], bool)
    for step in range(24):
        belief = 1 / (1 + np.exp(-rows @ weights))
        curvature = (rows.T * counts * belief * (1 - belief)) @ rows + penalty
        gradient = rows.T @ (counts * (belief - wanted)) + penalty @ weights
        weights[free] -= np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        if step >= 12:
            free &= weights >= least
            weights = np.maximum(weights, least)
    return weights


def fit(model: str, groups: dict[str, tuple[list[Example], float]], without: int | None) -> np.ndarray:
    """Return the weights that are fitted without one fold, with bases that put the threshold at `BEARS`."""
    training = {name: [it for it in found if it.fold != without] for name, (found, _) in groups.items()}
    least = np.tile([-np.inf if name in CONTEXT else LEAST_WEIGHT for name in MODELS[model]], 2)
    weights = regress([(it, count) for name, (_, count) in groups.items() for it in training[name] if count], least)
    document, fact = np.kron(np.eye(2), np.array(MODELS[model]) == "base")
    weights = calibrate(weights + BEARS * (document + fact), document + fact, training["team"], PRECISION)
    # The facts' prompts avoid their words, so they say nothing about where a keyword threshold belongs.
    return calibrate(weights, fact, training["facts"], FACT_PRECISION) if model == "BY_MEANING" else weights


def calibrate(weights: np.ndarray, base: np.ndarray, examples: list[Example], precision: float) -> np.ndarray:
    """Shift a base until the examples have a precision. A line is drawn through the measures, as they are noisy."""
    labels, shifts = [it.prompt for it in examples], np.arange(-1, 2.5, 0.02)
    found = np.array(
        [sets.figures(labels, [it.best(weights + by * base) for it in examples]).precision for by in shifts]
    )
    near = np.argsort(abs(found - precision))[:20]
    return weights + np.polynomial.Polynomial.fit(found[near], shifts[near], 1)(precision) * base


def report(model: str, groups: dict[str, tuple[list[Example], float]]) -> None:
    table = dict(zip(MODELS[model], fit(model, groups, None).reshape(2, -1).T, strict=True))
    print(model, "=", {name: tuple(pair.round(2).tolist()) for name, pair in table.items()})
    folds = [fit(model, groups, fold) for fold in range(FOLDS)]
    for name, (found, count) in groups.items():
        labels = [it.prompt for it in found]
        figures = sets.figures(labels, [it.best(folds[it.fold]) for it in found])
        three = sets.figures(labels, [it.best(folds[it.fold], -np.inf) for it in found]).hit_rate
        print(f"  {name}{'' if count else ' (not fitted on)'}: {figures}; always three {three:.3f}")


def main() -> None:
    folder = Path(next(iter(sys.argv[1:]), sets.TEAM))
    team, facts = sets.team(folder), [sets.facts("clinic"), sets.facts("fleet")]
    groups = {  # With how much each of their candidates counts.
        "team": ([team], 1),
        "team, long notes": ([sets.long_notes(folder)], 0.3),
        "team, five notes a space": (sets.in_fives(team), 0.3),
        "facts": (facts, 1),
        "facts, five a space": ([space for it in facts for space in sets.in_fives(it)], 0.3),
        "facts, quoted": ([sets.quoting(it) for it in facts], 0.3),
        "shop": ([sets.questions("shop")], 0.5),
        "ledger facts": ([sets.facts("ledger")], 0),
        "telemetry": ([sets.questions("telemetry")], 0),
    }
    with tempfile.TemporaryDirectory() as scratch, wellkept.open(scratch) as store:
        examples = {name: collect(store, spaces) for name, (spaces, _) in groups.items()}
    for model in MODELS:
        report(model, {name: (examples[name][model], count) for name, (_, count) in groups.items()})


if __name__ == "__main__":
    main()
