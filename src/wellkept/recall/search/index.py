"""The keyword index: a row for each term of each passage of each live note, kept in the write's own transaction."""

from collections import Counter, defaultdict
from typing import Any

from wellkept.model import aliases, paths
from wellkept.model.content import Content, digest
from wellkept.model.nouns import NoteRecord
from wellkept.model.policy import MAX_TEXT
from wellkept.store import passages
from wellkept.store.db.database import Transaction
from wellkept.text.passages import spans
from wellkept.text.sentences import sentences
from wellkept.text.terms import terms

# BM25's constants. The usual length is fixed, not measured, so that a stored weight never goes out of date.
SATURATION = 1.2
LENGTH_PENALTY = 0.4
USUAL_LENGTH = 50
WEIGHT_SCALE = 50

# The prefix of a speaker's terms, and the term before a message's questions. No text gives a term with either in it.
SPEAKER, ASKED = "@", "?"


def update(db: Transaction, note: NoteRecord, content: Content) -> None:
    """Index `content` as a note's text, touching only the passages that changed. A tombstone removes them all."""
    stale: dict[str, list[tuple[int, int]]] = defaultdict(list)
    if note.live:
        for id, start, key in passages.of_note(db, note):
            stale[key].append((id, start))
    added = []
    for start, size, text in () if content.deleted else _passages(content):
        key = digest(f"{size} {paths.section_of(content.path)} {content.speaker} {text}".encode())
        if not stale[key]:
            found = _terms(content, text)
            added.append(passages.NewPassage(start, size, key, " ".join(found), weights(found)))
        elif (kept := stale[key].pop(0))[1] != start:
            passages.move(db, kept[0], start)
    removed = [id for same in stale.values() for id, _ in same]
    passages.remove(db, note, removed)
    passages.add(db, note, added)
    if growth := len(added) - len(removed):
        passages.adjust_count(db, note.space_id, growth)


def expected_passages(content: Content) -> list[tuple[int, int, str]]:
    """Return the start, the size and the terms of each passage that the index should hold for `content`."""
    return [(start, size, " ".join(_terms(content, text))) for start, size, text in _passages(content)]


def weights(found: list[str]) -> list[tuple[str, int]]:
    """Return each distinct term of a passage, with the BM25 weight that its posting stores."""
    counts = Counter(term for term in found if term != ASKED)
    return [(term, max(1, round(WEIGHT_SCALE * bm25(times, len(found))))) for term, times in counts.items()]


def bm25(times: Any, length: Any) -> Any:
    """Return the weight of a term that occurs `times` in a passage of `length` terms. Both may be arrays."""
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * length / USUAL_LENGTH)
    return times * (SATURATION + 1) / (times + damping)


def _passages(content: Content) -> list[tuple[int, int, str]]:
    """Return each passage's start, size and text to index. All have the title, and the first has the other labels."""
    body = (content.text or "") if len(content.body) <= MAX_TEXT else ""
    name = paths.short(content.path).removesuffix(".md")
    title = "" if content.speaker else content.title
    others = [*aliases.tags(content.front_matter), *aliases.aliases(content.front_matter)]
    labels = "" if content.speaker else " ".join([name, content.description, *content.refs, *others])
    return [
        (start, size, f"{title}\n{'' if start else labels}\n{body[start : start + size]}")
        for start, size in spans(body)
    ]


def _terms(content: Content, text: str) -> list[str]:
    """Return a passage's terms. A message has its speaker's, its statements', `ASKED`, and then its questions'."""
    if paths.section_of(content.path) != "chat":
        return terms(text)
    found = sentences(text)
    stated, asked = ("\n".join(it for it in found if it.endswith(("?", "？")) == asks) for asks in (False, True))
    return [*(SPEAKER + term for term in terms(content.speaker)), *terms(stated), ASKED, *terms(asked)]
