"""A note is searched by passage, so that a match deep in a long one counts as much as a match in a short one."""

from collections.abc import Iterator

from wellkept.text.terms import terms

MAX_PASSAGE = 900
SNIPPET = 300

_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")


def spans(text: str, longest: int = MAX_PASSAGE) -> Iterator[tuple[int, int]]:
    """The start and size of each passage. Cutting from the front keeps earlier passages the same after an append."""
    start = 0
    while len(text) - start > longest:
        cuts = (text.rfind(mark, start + longest // 3, start + longest) for mark in _BREAKS)
        end = next((cut + 1 for cut in cuts if cut >= 0), start + longest)
        yield start, end - start
        start = end
    yield start, len(text) - start


def snippet(passage: str, weights: dict[str, float]) -> str:
    """The part of a passage that holds the most of a query, on one line."""
    pieces = [passage[start : start + size] for start, size in spans(passage, SNIPPET)]
    best = 0
    if len(pieces) > 1:
        scores = [sum(weights.get(term, 0) for term in set(terms(piece))) for piece in pieces]
        best = scores.index(max(scores))
    return "…" * (best > 0) + " ".join(pieces[best].split()) + "…" * (best < len(pieces) - 1)
