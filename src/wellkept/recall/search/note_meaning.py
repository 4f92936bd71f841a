"""The signals of a note that need the model. All come from the stored vectors of its passages and of their words."""

from collections.abc import Mapping, Sequence

import numpy as np

from wellkept.embeddings.embedding import SAME_STEM_LIKENESS, Array, Embedding, cosines, rows
from wellkept.store.passages import Passage

MAX_WORDS = 32
PHRASE = 8
OPENING = 4


def by_meaning(weights: Mapping[str, float], embedding: Embedding, passages: Sequence[Passage]) -> dict[str, Array]:
    """Return each signal's value for every passage. Only the query's `MAX_WORDS` heaviest terms are compared."""
    heaviest = sorted(weights, key=lambda term: -weights[term])[:MAX_WORDS]
    read = [term for term in heaviest if term in embedding.word_of]
    compared, width = list(dict.fromkeys([*read, *heaviest])), len(embedding.signs)
    stored = [it.words or it.signs or b"" for it in passages]  # A passage of function words stands for itself.
    sizes = np.array([len(it) for it in stored]) // (8 * width)
    starts = sizes.cumsum() - sizes
    query = np.vstack([embedding.whole, embedding.words[[embedding.word_of[term] for term in read]]])
    alike = cosines(query, rows(b"".join(stored), width))
    to_whole, to_words = alike[0], alike[1:]

    marked = [f" {it.terms} " for it in passages]
    likest = SAME_STEM_LIKENESS * np.array([[f" {term} " in it for it in marked] for term in compared])
    likest[: len(read)] = np.maximum(likest[: len(read)], np.maximum.reduceat(to_words, starts, axis=1))
    echoed = (to_words if read else alike).max(axis=0)
    fading = np.exp((np.repeat(starts, sizes) - np.arange(len(echoed))) / OPENING)
    return {
        "words": np.average(likest, axis=0, weights=[weights[term] for term in compared]),
        "meaning": _best_run(to_whole, starts, sizes),
        "opening": np.add.reduceat(echoed * fading, starts) / np.add.reduceat(fading, starts),
        "echo": _best_few(echoed, starts, sizes),
        "cosine": cosines(embedding.whole[None], rows(b"".join(it.signs or b"" for it in passages), width))[0],
    }


def _best_run(values: Array, starts: Array, sizes: Array) -> Array:
    """Return each passage's highest mean of `PHRASE` neighbouring values, or of all if it has fewer."""
    first, last = np.repeat(starts, sizes), np.repeat(starts + sizes, sizes)
    end = np.minimum(np.arange(len(values)) + PHRASE, last)
    start, totals = np.maximum(end - PHRASE, first), np.append(0, values.cumsum(dtype=float))
    return np.maximum.reduceat((totals[end] - totals[start]) / (end - start), starts)


def _best_few(values: Array, starts: Array, sizes: Array) -> Array:
    """Return the mean of each passage's `PHRASE` highest values, or of all if it has fewer."""
    first = np.repeat(starts, sizes)
    falling = values[np.argsort(4 * first - values.astype(float))]  # By passage first, as values lie within 1 of 0.
    return np.asarray(
        np.add.reduceat(falling * (np.arange(len(values)) < first + PHRASE), starts) / sizes.clip(max=PHRASE)
    )
