"""Cutting text into passages, so that a match deep in a long note counts as much as a match in a short one."""

from collections.abc import Iterator

from wellkept.text.terms import terms

MAX_PASSAGE = 900
SNIPPET = 300

_BREAKS = ("\n#", "\n\n", "\n", ". ", "。", " ")


def spans(text: str, longest: int = MAX_PASSAGE) -> Iterator[tuple[int, int]]:
    """Yield each passage's start and size. Cutting from the front keeps earlier ones the same after an append."""
    start = 0
    while len(text) - start > longest:
        cuts = (text.rfind(mark, start + longest // 3, start + longest) for mark in _BREAKS)
        end = next((cut + 1 for cut in cuts if cut >= 0), start + longest)
        yield start, end - start
        start = end
    yield start, len(text) - start


def snippet(passage: str, weights: dict[str, float]) -> str:
    """Return, on one line, the part of a passage whose terms have the greatest total in `weights`."""
    pieces = [passage[start : start + size] for start, size in spans(passage, SNIPPET)]
    best = 0
    if len(pieces) > 1:
        scores = [sum(weights.get(term, 0) for term in set(terms(piece))) for piece in pieces]
        best = scores.index(max(scores))
    before = "…" if best > 0 else ""
    after = "…" if best < len(pieces) - 1 else ""
    return before + " ".join(pieces[best].split()) + after
