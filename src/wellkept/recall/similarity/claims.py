"""Reading a short text as claims: what each is about, the values that it gives, and what it denies or gives up."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from wellkept.recall.similarity import vocabulary as words
from wellkept.recall.similarity.likeness import CHANGE
from wellkept.text.sentences import clauses

MAX_CLAIMS = 6
LABEL = "№"
"""Starts the stem of a value that says which thing is meant, as in "shard 3"."""

_UNSPACED = r"\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_SPACED = r"`[^`]+`|\d+ ?(?i:[ap]m)\b|[#/.]?{0}(?:{0}|[-./:@+'=,](?=\w)|[+/])*|[:,=]"
# Such wide ranges are slow to compile, so that is left until a text needs them.
_TOKEN = (
    r"(?:星期|周)[一二三四五六日天]|[月火水木金土日]曜日?|[월화수목금토일]요일|[一二两三四五六七八九十百千]+"
    rf"|[{_UNSPACED}]|" + _SPACED.format(rf"[^\W{_UNSPACED}]")
)
_ASCII_TOKEN = _SPACED.format(r"\w")
_NO_CLAIM = re.compile(r"[?？:{(,][*\s]*\Z|[{}|]|[-=]>|:=")
"""A question, a lead-in, a row of a table, or code."""
_ASIDE = re.compile(
    r"\([^)]*\)\W*\Z|\b(?:because|since|so|which|as of|these days|from now on|going forward)\b.*"
    r"|, (?:after|before|with|as|like|unless|except|usually|starting)\b.*",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(r"^\W*(?:update|correction|note|from now on|going forward|as of \w+)[:,]", re.IGNORECASE)
_GIVEN_UP = re.compile(
    r"(?:,| and| but) (?:not|never|no longer)\b|\b(?:instead of|rather than|replace[sd](?! by| with))\b"
)
_CHANGE = re.compile(rf"{CHANGE.pattern}|\b(?:slipped|postponed|rescheduled|shortened|updated to)\b", re.IGNORECASE)
_FROM = re.compile(r"\bfrom\b(.+?)(?=\bto\b|$)")
_AMOUNT = re.compile(r"(\d+(?:\.\d+)?)-?([a-z]+)")


class Word(NamedTuple):
    """A word that says something. `after` is the little word before it, such as "in", if there is one."""

    stem: str
    after: str
    is_name: bool
    follows_value: bool


class Claim(NamedTuple):
    """A clause, parsed for comparison."""

    words: list[Word]
    """In order, without little words, values and what it gives up."""
    stems: set[str]
    subject: set[str]
    values: dict[str, set[object]]
    """By kind: "day", "month", "clock", "frequency", "duration" or "number"."""
    given_up: set[object]
    """The stems and values that it names as no longer so, as in "pnpm, not npm" or "moved from Monday"."""
    negative: bool
    signals_change: bool


@lru_cache(maxsize=1 << 10)
def claims(text: str) -> list[Claim]:
    """Return the first claims of a text. Headings, additions ("also") and past events are none."""
    prose = re.sub(r"(?s)```.*?(?:```|\Z)|(?m:^#+ .*)", "", text.replace("’", "'"))
    plain = (_ASIDE.sub("", _LEAD_IN.sub("", it)) for it in clauses(prose) if not _NO_CLAIM.search(it))
    return [claim for clause in list(plain)[:MAX_CLAIMS] if (claim := _claim(clause)).words or claim.values]


def _claim(clause: str) -> Claim:
    kept, *dropped = _GIVEN_UP.split(clause, maxsplit=1)
    rest, changes = _CHANGE.subn(lambda it: " not " if it[0].lower() in words.ENDED else " is ", kept)
    if changes and (origin := _FROM.search(rest)):
        rest, dropped = rest.replace(origin[0], " "), [*dropped, origin[1]]
    tokens = _tokens(rest)
    said = {token.lower() for token in tokens}
    if said & words.ADDING or (said & words.PAST and not changes):
        return Claim([], set(), set(), {}, set(), False, False)
    found, subject, values = [], set(), dict[str, set[object]]()
    for kind, it, in_subject in _read(tokens):
        if isinstance(it, Word):
            found.append(it)
            subject |= {it.stem} if in_subject else set()
        else:
            values.setdefault(kind, set()).add(it)
    given_up = {it.stem if isinstance(it, Word) else it for _, it, _ in _read(["is", *_tokens(" ".join(dropped))])}
    negative = any(it in words.NEGATIONS or it.endswith("n't") for it in said)
    return Claim(found, {it.stem for it in found}, subject, values, given_up, negative, changes > 0)


def _tokens(text: str) -> list[str]:
    return re.findall(_ASCII_TOKEN if text.isascii() else _TOKEN, text)


def _read(tokens: list[str]) -> Iterator[tuple[str, object, bool]]:
    """Yield each word and value, after its kind, and then whether it is in the subject."""
    lower = [token.lower() for token in tokens]
    verb, after, position, valued = _verb_at(lower), "", 0, False
    while position < len(tokens):
        token, before = lower[position], lower[position - 1] if position else ""
        kind, value, length = ("", None, 1) if _is_plain_word(token) else _value(tokens, position)
        # In the subject or after a word such as "ticket", a number or a day says which one is meant.
        in_subject = position < verb and token.isascii() and kind != "duration" and before not in words.BOUNDS
        if kind and not (in_subject or before in words.NUMBERED):
            yield kind, value, False
            after, valued = "", True
        elif token in words.LITTLE or token.endswith("n't") or _is_delay(tokens, position):
            after = after if token in words.ARTICLES else token
        else:
            is_name = not token.isalpha() or (position > 0 and tokens[position] != token)
            yield (
                "word",
                Word(f"{LABEL}{value}" if kind else words.stem(token), after, is_name, valued),
                position < verb,
            )
            after = token if token in words.USING else ""
        position += length


def _verb_at(tokens: list[str]) -> int:
    """Return where the subject ends: at a known verb or, failing that, at a preposition or after two words."""
    verbs = [at for at, it in enumerate(tokens) if it in words.VERBS]
    prepositions = [min(at, 3) for at, it in enumerate(tokens) if at and it in words.PREPOSITIONS]
    return [*verbs, *prepositions, 2 + any(it in words.ARTICLES for it in tokens[:1])][0]


def _is_plain_word(token: str) -> bool:
    return token.isascii() and token.isalpha() and token not in words.VALUES


def _is_delay(tokens: list[str], at: int) -> bool:
    """Whether the word at a position only brings in a duration, as in "expire after an hour"."""
    return tokens[at] in ("after", "within") and any(it in words.SECONDS for it in tokens[at + 1 : at + 3])


def _value(tokens: list[str], at: int) -> tuple[str, object, int]:
    """Return the kind, the plain form and the length in tokens of the value at a position. The kind is "" for none."""
    token, following = tokens[at].lower(), "".join(tokens[at + 1 : at + 2]).lower()
    repeats = at > 0 and tokens[at - 1].lower() in words.EACH
    if token in words.CALENDAR and tokens[at] != "may":
        return *words.CALENDAR[token], 1
    clock = re.fullmatch(r"([012]?\d)(?::(\d\d))? ?([ap]m)?", token)
    if clock and (clock[2] or clock[3] or (at and tokens[at - 1] == "at" and following in ("", "on"))):
        return "clock", (int(clock[1]) % 12, clock[2] or "00"), 1
    amount, unit, length = words.NUMBERS.get(token, token.replace(",", "")), following, 2
    if joined := _AMOUNT.fullmatch(token):
        amount, unit, length = joined[1], joined[2], 1
    elif token in words.SECONDS and len(token) > 2:
        amount, unit, length = "1", token, 1
        repeats = repeats or (
            at > 1 and tokens[at - 1] in ("a", "an") and tokens[at - 2] not in words.PREPOSITIONS | words.VERBS
        )
    if unit in words.SECONDS and re.fullmatch(r"\d+(\.\d+)?", amount):
        return "frequency" if repeats else "duration", float(amount) * words.SECONDS[unit], length
    if re.match(r"v?\d|[一二两三四五六七八九十百千]", amount):
        return "number", amount.removeprefix("v"), 1
    return "", None, 1
