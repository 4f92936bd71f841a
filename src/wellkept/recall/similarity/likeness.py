"""How likely one sentence is to repeat or contradict another, from the two alone: a space's size cannot matter."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from wellkept.text.terms import FUNCTION_WORDS, terms

HINT = 0.25
"""How much of the way to 1 each hint of an update moves the score."""

_REWORDED = 0.98
_NO_SUBJECT = {"we", "i", "use", "always", "never"}
_CHANGE = re.compile(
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
    text: str
    words: list[str]
    """What it is about, in order: its terms without function words, values and words of change."""
    values: set[str]
    """The kinds of value that it gives: "amount", "time" or both."""
    names: set[str]
    tells_change: bool
    frame: list[str]
    """All of its words, in order, but those of change."""


def tells_change(text: str) -> bool:
    return bool(_CHANGE.search(text.lower()))


def statement(text: str) -> Statement:
    rest, changes = _CHANGE.subn(" ", text.lower())
    read = list(map(_read, rest.split()))
    words = list(dict.fromkeys([word for some, _ in read for word in some]))
    frame = [word for token in rest.split() if (word := token.strip(".,:;!"))]
    names = {word for name in _NAME.findall(text) for word in _read(name.lower())[0]}
    return Statement(text, words, {kind for _, kinds in read for kind in kinds}, names, changes > 0, frame)


def likeness(old: Statement, new: Statement) -> float:
    """From 0 to 1: the share of words in common, raised by each hint of an update."""
    shared = set(old.words).intersection(new.words)
    swapped = len(old.frame) == len(new.frame) and sum(map(str.__ne__, old.frame, new.frame)) == 1
    if not (shared and _one_subject(old, new, shared, swapped)):
        return 0
    rival_values = swapped or bool(old.values & new.values or (old.names - shared and new.names - shared))
    ousted = new.tells_change and new.words[0] not in shared  # As in "We use pnpm, not npm."
    if len(shared) == 1 and not (rival_values or ousted):
        return 0
    share = len(shared) / math.sqrt(len(old.words) * len(new.words))
    score = 1 - (1 - share) * (1 - HINT) ** (rival_values + new.tells_change)
    return score if old.frame == new.frame else min(score, _REWORDED)


def _one_subject(old: Statement, new: Statement, shared: set[str], swapped: bool) -> bool:
    """A sentence tends to start with its subject. With another subject, the same shape is another fact."""
    if not shared.isdisjoint((old.words[0], new.words[0])):
        return True
    unspoken = old.frame[0] == new.frame[0] in _NO_SUBJECT
    return swapped and (unspoken or new.tells_change or not _ROLES.isdisjoint(new.frame))


@lru_cache(maxsize=1 << 14)
def _read(token: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Its words, and its kinds of value. In lower case, a name such as GitHub counts once and not as its parts too."""
    words, values = [], []
    for term in terms(token):
        if kind := "amount" if term[0].isdigit() else _VALUES.get(term):
            values.append(kind)
        elif term not in _FILLER and (term.isascii() or not _WEAK.fullmatch(term)):
            words.append(term)
    return tuple(words), tuple(values)
