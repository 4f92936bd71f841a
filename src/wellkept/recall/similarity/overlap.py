"""Finding the live notes that a text seems to repeat or contradict. Each write waits for it, so it is bounded."""

from itertools import accumulate, zip_longest

from wellkept.model.content import Content, digest
from wellkept.model.nouns import Space
from wellkept.model.results import Hit
from wellkept.recall.similarity.disagreement import alternatives, disagree, may_disagree
from wellkept.recall.similarity.likeness import Statement, likeness, statement
from wellkept.store import listing, postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.passages import SNIPPET
from wellkept.text.sentences import sentences

MAX_SIMILAR = 3
MIN_LIKENESS = 0.55
"""The likeness from which two sentences overlap."""
MAX_CLASHING_SIZE = 1000
"""The bytes past which a note says too much to be marked, or archived, for one of its sentences."""

_END_BYTES = 300
"""Bytes read at each end of a long text: it states its point at the start, and an append is at the end."""
_MAX_TERMS = 12
_POSTINGS_PER_TERM = 64
_MAX_POSTINGS = 128
_MAX_PASSAGES = 8
_MIN_SHARED = 0.2
"""The share of a new sentence's words that a passage must have."""
_MIN_SHARE_OF_BEST = 0.7
_MAX_UNLESS_IDENTICAL = 0.99


def similar(db: Transaction, spaces: list[Space], content: Content, own: int | None) -> tuple[Hit, ...]:
    """Return up to `MAX_SIMILAR` unexpired knowledge notes like `content`, except `own`. `spaces[0]` is its space."""
    ids = [space.id for space in spaces]
    found = matches(db, Selection(ids), content.body, own)
    entries = listing.entries(db, Selection(ids, spaces[0].name, ids=list(found))) if found else {}
    return tuple(Hit(**vars(entries[id]), score=score, snippet=text) for id, (score, text) in found.items())


def matches(db: Transaction, within: Selection, body: bytes, own: int | None) -> dict[int, tuple[float, str]]:
    """Return by row id the score and snippet of the few knowledge notes likest to `body`, except `own`."""
    if not body or body.isspace():
        return {}
    opening = one_line(body[: 4 * SNIPPET].decode(errors="ignore"))
    found = {id: (1.0, opening) for id in listing.with_digest(db, within, digest(body), MAX_SIMILAR + 1) if id != own}
    new = _statements_at_ends(body)
    candidates = _candidates(db, within, new, {own, *found}) if len(found) < MAX_SIMILAR else {}
    for id, text in (listing.texts(db, list(candidates)) if candidates else {}).items():
        if match := _compare(text, candidates[id], new):
            found[id] = match
    return dict(sorted(found.items(), key=lambda it: (-it[1][0], -it[0]))[:MAX_SIMILAR])


def can_clash(content: Content) -> bool:
    return content.is_knowledge and 0 < len(content.body) <= MAX_CLASHING_SIZE


def says_the_same(one: Content, other: Content) -> bool:
    """Whether two bodies are equal or, if they could clash, differ only in spacing, case and the marks around words."""
    if one.body == other.body or not (can_clash(one) and can_clash(other)):
        return one.body == other.body
    ours, theirs = ([word.strip(".,;:!*_`") for word in (it.text or "").casefold().split()] for it in (one, other))
    return ours == theirs != []


def clashing(db: Transaction, spaces: list[int], own: int, content: Content, earlier: list[int]) -> list[int]:
    """Return the row ids of the notes that disagree with `content`, among a few likely ones and the `earlier` ones."""
    text = content.text or ""
    found = _passages(
        db, Selection(spaces), [*(it.words for it in _statements_at_ends(content.body)), alternatives(text)]
    )
    likely = {note for note, _, _, terms in found if may_disagree(text, set(terms.split()))}
    ids = list({*likely, *earlier} - {own})
    others = listing.short_knowledge(db, ids, MAX_CLASHING_SIZE) if ids else {}
    return [id for id, other in others.items() if disagree(content, other)]


def _statements_at_ends(body: bytes) -> list[Statement]:
    if len(body) <= 2 * _END_BYTES:
        return _substantive(sentences(body.decode(errors="ignore")))
    head, tail = (sentences(end.decode(errors="ignore")) for end in (body[:_END_BYTES], body[-_END_BYTES:]))
    # The sentence at each cut is only part of one.
    return _substantive([*(head[:-1] or head), *tail[1:]])


def _substantive(texts: list[str]) -> list[Statement]:
    """Parse sentences, leaving out headings and lone words unless they are all that there is."""
    found = list(map(statement, texts))
    return [it for it in found if len(it.words) > 1 and not it.text.startswith("#")] or found


def _passages(db: Transaction, within: Selection, words: list[list[str]]) -> list[tuple[int, int, int, str]]:
    """Return the note, start, size and terms of the few passages that have the rarest of some lists' first words."""
    in_turn = (word for column in zip_longest(*words) for word in column if word)
    counts = postings.counts_up_to(db, within.spaces, list(dict.fromkeys(in_turn))[:_MAX_TERMS], _POSTINGS_PER_TERM)
    rarest = sorted(counts, key=lambda term: counts[term])
    read = accumulate(counts[term] for term in rarest)
    weights = {
        term: (4 * _POSTINGS_PER_TERM // counts[term]).bit_length()
        for term, total in zip(rarest, read, strict=True)
        if total <= _MAX_POSTINGS
    }
    return postings.knowledge_with(db, within, weights, _POSTINGS_PER_TERM, _MAX_PASSAGES) if weights else []


def _candidates(db: Transaction, within: Selection, new: list[Statement], known: set[int | None]) -> dict[int, slice]:
    """Return, for a few notes that are not `known`, the passage that shares most with one of the statements."""
    ranked = []
    for note, start, size, terms in _passages(db, within, [it.words for it in new]):
        has = set(terms.split())
        share = max(len(has.intersection(it.words)) / (len(it.words) + 1) for it in new)
        if note not in known and share >= _MIN_SHARED:
            ranked.append((share, -size, note, start, start + size))
    best = sorted(ranked, reverse=True)[:MAX_SIMILAR]
    close = [it for it in reversed(best) if it[0] >= _MIN_SHARE_OF_BEST * best[0][0]]
    return {note: slice(start, end) for _, _, note, start, end in close}


def _compare(text: str, passage: slice, new: list[Statement]) -> tuple[float, str] | None:
    """Return the score and the text of the likest old sentence, or None. Other text in the note costs up to half."""
    scored = [(max(likeness(old, it) for it in new), old.text) for old in _substantive(sentences(text[passage]))]
    alike = [it for it in scored if it[0] >= MIN_LIKENESS]
    if not alike:
        return None
    best, said = max(alike)
    rest = len(text) - len(text[passage]) + sum(len(sentence) for score, sentence in scored if score < MIN_LIKENESS)
    return round(min(best * (1 - rest / len(text) / 2), _MAX_UNLESS_IDENTICAL), 3), one_line(said)


def one_line(text: str) -> str:
    """Return the start of a text on one line, cut to a snippet's length."""
    line = " ".join(text[: 4 * SNIPPET].split())
    return line if len(line) <= SNIPPET else line[:SNIPPET] + "…"
