"""The live notes that a text seems to repeat or contradict. Every step is bounded, because each write waits for it."""

from itertools import accumulate, zip_longest

from wellkept.model.content import Content, digest
from wellkept.model.nouns import Space
from wellkept.model.results import Hit
from wellkept.recall.similarity.likeness import Statement, likeness, statement
from wellkept.store import duplicates, listing, postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.passages import SNIPPET
from wellkept.text.sentences import sentences

MAX_SIMILAR = 3
ALIKE = 0.55
"""The likeness from which two sentences overlap."""

_END = 300
"""Bytes read at each end of a long text: it states its point at the start, and an append is at the end."""
_TERMS = 12
_POSTINGS_OF_A_TERM = 64
_POSTINGS = 128
_PASSAGES = 8
_WORTH_READING = 0.2
"""The share of a new sentence's words that a passage must have."""
_NEAR_THE_BEST = 0.7
_NOT_THE_SAME = 0.99


def similar(db: Transaction, spaces: list[Space], content: Content, own: int | None) -> tuple[Hit, ...]:
    """Likest first. `spaces` starts with the text's own, and `own` is its note, which is left out."""
    ids = [space.id for space in spaces]
    found = matches(db, Selection(ids), content.body, own)
    entries = listing.entries(db, Selection(ids, spaces[0].name, ids=list(found))) if found else {}
    return tuple(Hit(**vars(entries[id]), score=score, snippet=text) for id, (score, text) in found.items())


def matches(db: Transaction, within: Selection, body: bytes, own: int | None) -> dict[int, tuple[float, str]]:
    """The score and the snippet of each note that overlaps a text, by row id, likest first."""
    if not body or body.isspace():
        return {}
    opening = one_line(body[: 4 * SNIPPET].decode(errors="ignore"))
    found = {id: (1.0, opening) for id in duplicates.of(db, within, digest(body), MAX_SIMILAR + 1) if id != own}
    new = _statements(body)
    candidates = _candidates(db, within, new, {own, *found}) if len(found) < MAX_SIMILAR else {}
    for id, text in (listing.texts(db, list(candidates)) if candidates else {}).items():
        if match := _compare(text, candidates[id], new):
            found[id] = match
    return dict(sorted(found.items(), key=lambda it: (-it[1][0], -it[0]))[:MAX_SIMILAR])


def _statements(body: bytes) -> list[Statement]:
    if len(body) <= 2 * _END:
        return _stated(sentences(body.decode(errors="ignore")))
    head, tail = (sentences(end.decode(errors="ignore")) for end in (body[:_END], body[-_END:]))
    # The sentence at each cut is only part of one.
    return _stated([*(head[:-1] or head), *tail[1:]])


def _stated(texts: list[str]) -> list[Statement]:
    """A heading or a lone word states nothing, unless it is all that there is."""
    found = list(map(statement, texts))
    return [it for it in found if len(it.words) > 1 and not it.text.startswith("#")] or found


def _candidates(db: Transaction, within: Selection, new: list[Statement], known: set[int | None]) -> dict[int, slice]:
    """For a few notes, the passage that has the most of one of the statements."""
    in_turn = (word for column in zip_longest(*(it.words for it in new)) for word in column if word)
    counts = postings.counts_up_to(db, within.spaces, list(dict.fromkeys(in_turn))[:_TERMS], _POSTINGS_OF_A_TERM)
    rarest = sorted(counts, key=lambda term: counts[term])
    read = accumulate(counts[term] for term in rarest)
    weights = {
        term: (4 * _POSTINGS_OF_A_TERM // counts[term]).bit_length()
        for term, total in zip(rarest, read, strict=True)
        if total <= _POSTINGS
    }
    if not weights:
        return {}
    ranked = []
    for note, start, size, terms in postings.knowledge_with(db, within, weights, _POSTINGS_OF_A_TERM, _PASSAGES):
        has = set(terms.split())
        share = max(len(has.intersection(it.words)) / (len(it.words) + 1) for it in new)
        if note not in known and share >= _WORTH_READING:
            ranked.append((share, -size, note, start))
    best = sorted(ranked, reverse=True)[:MAX_SIMILAR]
    close = [it for it in reversed(best) if it[0] >= _NEAR_THE_BEST * best[0][0]]
    return {note: slice(start, start - minus_size) for _, minus_size, note, start in close}


def _compare(text: str, passage: slice, new: list[Statement]) -> tuple[float, str] | None:
    """The likest pair of sentences gives the score, and down to half of it is kept as the old note says more."""
    scored = [(max(likeness(old, it) for it in new), old.text) for old in _stated(sentences(text[passage]))]
    alike = [it for it in scored if it[0] >= ALIKE]
    if not alike:
        return None
    best, said = max(alike)
    rest = len(text) - len(text[passage]) + sum(len(sentence) for score, sentence in scored if score < ALIKE)
    return round(min(best * (1 - rest / len(text) / 2), _NOT_THE_SAME), 3), one_line(said)


def one_line(text: str) -> str:
    line = " ".join(text[: 4 * SNIPPET].split())
    return line[:SNIPPET] + "…" * (len(line) > SNIPPET)
