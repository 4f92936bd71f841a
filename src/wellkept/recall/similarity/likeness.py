"""Scoring whether one sentence repeats or contradicts another, from the two alone, in a space of any size."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from wellkept.text.terms import FUNCTION_WORDS, terms

HINT_WEIGHT = 0.25
"""How much of the way to 1 each hint of an update moves the score."""

_MAX_IF_REWORDED = 0.98
_NO_SUBJECT = {"we", "i", "use", "always", "never"}
CHANGE = re.compile(
    r"\b(?:now|no longer|any ?(?:more|longer)|instead|rather than|actually|again|correct(?:ion|ed)|took over|used to"
    r"|(?:mov|chang|replac|renam|migrat|upgrad|rais|increas|reduc|remov|deprecat)ed|switched|lowered|bumped|dropped"
    r"|extended|ahora|jetzt|maintenant|теперь)\b|, not\b|现在|改为|改成|不再|変更|이제"
)
_NAME = re.compile(r" ([A-Z]\w+)")
_NUMBERS = "two three four five six seven eight nine ten twelve"
_TIMES = """monday tuesday wednesday thursday friday saturday sunday january february march april june july august
september october november december hourly daily nightly weekly monthly yearly morning afternoon night"""
_UNITS = "second minute hour day week month year"
_VALUES = dict.fromkeys(terms(f"{_NUMBERS} {_UNITS}"), "amount") | dict.fromkeys(terms(_TIMES), "time")
# What only one person or thing does, so that another subject is an update and not a second fact.
_ROLES = {"owns", "owner", "leads", "lead", "maintains", "maintainer", "manages", "responsible", "contact", "default"}
_FILLER = FUNCTION_WORDS | frozenset(terms("always never must need use every please"))
# One Han character says less than the pairs that it is in, and hiragana alone is mostly grammar.
_WEAK = re.compile(r"[\u3400-\u9fff]|[\u3041-\u309f]+")


class Statement(NamedTuple):
    """A sentence, parsed for comparison."""

    text: str
    words: list[str]
    """What it is about, in order: its terms without function words, values and words of change."""
    values: set[str]
    """The kinds of value that it gives: "amount", "time" or both."""
    names: set[str]
    signals_change: bool
    frame: list[str]
    """All of its words, in order, but those of change."""


def signals_change(text: str) -> bool:
    """Whether a text has wording that announces a change, such as "now" or "no longer"."""
    return bool(CHANGE.search(text.lower()))


def statement(text: str) -> Statement:
    rest, changes = CHANGE.subn(" ", text.lower())
    read = list(map(_words_and_values, rest.split()))
    words = list(dict.fromkeys([word for some, _ in read for word in some]))
    frame = [word for token in rest.split() if (word := token.strip(".,:;!"))]
    names = {word for name in _NAME.findall(text) for word in _words_and_values(name.lower())[0]}
    return Statement(text, words, {kind for _, kinds in read for kind in kinds}, names, changes > 0, frame)


def likeness(old: Statement, new: Statement) -> float:
    """Return the share of words in common, raised by each hint of an update, or 0 for different subjects."""
    shared = set(old.words).intersection(new.words)
    swapped = len(old.frame) == len(new.frame) and sum(map(str.__ne__, old.frame, new.frame)) == 1
    if not (shared and _same_subject(old, new, shared, swapped)):
        return 0
    rival_values = swapped or bool(old.values & new.values or (old.names - shared and new.names - shared))
    replaced = new.signals_change and new.words[0] not in shared  # As in "We use pnpm, not npm."
    if len(shared) == 1 and not (rival_values or replaced):
        return 0
    share = len(shared) / math.sqrt(len(old.words) * len(new.words))
    hints = [rival_values, new.signals_change].count(True)
    score = 1 - (1 - share) * (1 - HINT_WEIGHT) ** hints
    return score if old.frame == new.frame else min(score, _MAX_IF_REWORDED)


def _same_subject(old: Statement, new: Statement, shared: set[str], swapped: bool) -> bool:
    """Whether both are about one thing, judged by how they start. `swapped` means that just one word differs."""
    if not shared.isdisjoint((old.words[0], new.words[0])):
        return True
    # With another subject, the same shape is usually another fact.
    no_subject = old.frame[0] == new.frame[0] in _NO_SUBJECT
    return swapped and (no_subject or new.signals_change or not _ROLES.isdisjoint(new.frame))


@lru_cache(maxsize=1 << 14)
def _words_and_values(token: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return a token's content words and its kinds of value. Pass lower case, so that GitHub counts as one word."""
    words, values = [], []
    for term in terms(token):
        if kind := "amount" if term[0].isdigit() else _VALUES.get(term):
            values.append(kind)
        elif term not in _FILLER and (term.isascii() or not _WEAK.fullmatch(term)):
            words.append(term)
    return tuple(words), tuple(values)
