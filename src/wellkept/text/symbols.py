"""The symbols and values of a file that a note names, each with the code that would change if it did."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise

from wellkept.text.source import CLOSING, OPENING, Statement, Syntax, canonical, is_string, without_separators
from wellkept.text.terms import FUNCTION_WORDS, terms

MAX_PLACES = 3
"""A word that fits more places than this equally well points at none of them."""
MAX_USES = 200
"""Places of one word that are looked at."""
MAX_VALUE = 200
"""Tokens of a value in the middle of a statement that are looked at."""

_WORD = re.compile(r"\w+(?:[-./]\w+)*")
_PART = re.compile(r"v?\d\w*(?:\.\d\w*)*|\w+(?:-[^\W\d]\w*)*")
_NUMBER = re.compile(r"v?(\d[\d_]*(?:\.\d+)*)[a-zA-Z]{0,3}")
_QUOTED = re.compile(r"`[^`\n]+`|\"[^\"\n]+\"|(?<!\w)'[^'\n]{1,80}'(?!\w)")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|\d|\w\w[./]\w\w")
_FUNCTIONS = {"def", "defp", "fn", "fun", "func", "function", "sub", "procedure"}
_TYPES = {"class", "struct", "enum", "interface", "trait", "type", "module", "object", "message", "model", "table"}
_MODIFIERS = {"const", "let", "var", "val", "static", "final", "pub", "public", "private", "readonly", "export"}
_BEFORE_KEY = {"", "(", "{", ",", "-", ".", *_MODIFIERS}
_CONTROL = {"if", "else", "for", "foreach", "while", "switch", "match", "catch", "return", "new", "await", "do", "try"}
_IMPORTS = {"import", "from", "use", "using", "require"}


class _Role(IntEnum):
    """What a word is in one place. Only its places of the highest role count."""

    IMPORTED = 0
    USED = 1
    VALUE = 2
    LOCAL = 3
    DEFINED = 4


@dataclass(frozen=True, slots=True)
class _Place:
    role: _Role
    name: str
    scope: str
    """The name of the function, type or section that it is in."""
    code: str = ""
    label: str = ""
    """For a value, the name that it is given to. For a setting, its value."""
    is_section: bool = False

    @property
    def evidence(self) -> str:
        return f"{self.role} {self.name} {self.scope} {self.code}"


@dataclass(frozen=True, slots=True)
class Named:
    """Code that a note's words lead to: the `best` fits, and `every` piece that has one of the words."""

    best: list[str]
    every: set[str]


class Symbols:
    """An index of a file's words."""

    def __init__(self, name: str, statements: list[Statement], syntax: Syntax) -> None:
        self._name, self._statements, self._syntax = name, statements, syntax
        self._positions = defaultdict[str, list[tuple[int, int]]](list)
        self._headers = [_header(it.tokens, syntax) for it in statements]
        self._scopes: list[str] = []
        around: list[str] = []
        for at, it in enumerate(statements):
            del around[it.depth :]
            self._scopes.append(scope := around[-1] if around else "")
            around.append(scope if (header := self._headers[at]) is None else it.tokens[header].strip('"'))
            for position, token in enumerate(it.tokens):
                self._positions[token].append((at, position))
        self._spellings = defaultdict[str, list[tuple[str, str]]](list)
        for token in self._positions:
            for word in _words_of(token):
                self._spellings[_fold(word)].append((word, token))
        self._places: dict[str, list[_Place]] = {}

    def named_by(self, note: str) -> Named:
        """Return the code that a note names. A function is all of its body, and a class all but its methods."""
        text = self._without_noise(note)
        said, literal = _said_in(text)
        stems = set(terms(text)) - FUNCTION_WORDS
        places = {key: self._places_of(key) for key in said if key in self._spellings}
        best = [it for key, some in places.items() for it in self._best(some, key, literal, stems)]
        # A section that only says where to look, as `server` does for `server.port`, may change in other ways.
        scopes = {it.scope for it in best}
        best = sorted((it for it in best if not (it.is_section and it.name in scopes)), key=lambda it: -it.role)
        return Named([it.evidence for it in best], {it.evidence for some in places.values() for it in some})

    def _without_noise(self, note: str) -> str:
        """Return a note without the file's own path, a list's numbers and the commas of a number."""
        note = re.sub(
            r"[\w./-]+(?::\d+)?", lambda it: " " if self._name in re.split("[/:]", it[0].rstrip(".")) else it[0], note
        )
        return re.sub(r"(?m)^[ \t]*\d+[.)] |(?<=\d),(?=\d{3}\b)", "", note)

    def _best(self, places: list[_Place], key: str, literal: set[str], stems: set[str]) -> list[_Place]:
        """Return the places that a note most likely means by a word. `literal` has those that it writes as code."""

        def shared(place: _Place) -> int:
            return 2 * len(_stems(place.label) & stems) + len(_stems(place.scope) & stems)

        if key[0].isdigit():
            values = [it for it in places if it.role >= _Role.VALUE]
            return _fittest({it: shared(it) for it in values if shared(it) or key not in ("0", "1")})
        if as_code := [it for it in places if it.name in literal]:
            for role in sorted({it.role for it in as_code}, reverse=True):
                if found := _fittest({it: shared(it) for it in as_code if it.role == role}):
                    return found
        # An everyday word is in most files by chance, so it must be a definition, or a value whose name is said too.
        if len(key) < 3 or _stems(key) <= FUNCTION_WORDS:
            return []
        defined = [it for it in places if it.role == _Role.DEFINED and not it.is_section]
        values = [
            it for it in places if it.role == _Role.VALUE and it.code.startswith("=") and _stems(it.label) & stems
        ]
        return _fittest({it: shared(it) for it in defined or values})

    def _places_of(self, key: str) -> list[_Place]:
        if key not in self._places:
            uses = ((word, it) for word, token in self._spellings[key] for it in self._positions[token][:MAX_USES])
            self._places[key] = list(dict.fromkeys(place for word, it in uses for place in self._read(word, *it)))
        return self._places[key]

    def _read(self, word: str, at: int, position: int) -> Iterator[_Place]:
        """Yield what a word is at one position of a statement."""
        tokens, scope, kind = self._statements[at].tokens, self._scopes[at], self._syntax.kind
        token, is_whole = tokens[position], tokens[position].strip('"') == word
        before, after = tokens[position - 1] if position else "", "".join(tokens[position + 1 : position + 2])
        yield _Place(_Role.IMPORTED, word, "")
        if tokens[0] in _IMPORTS and kind == "code":
            return
        yield _Place(_Role.USED, word, "")
        if is_whole and position == self._headers[at] and self._has_body(at):
            yield _Place(_Role.DEFINED, word, scope, self._definition(at), is_section=kind != "code")
        elif is_whole and not word[0].isdigit() and _is_assigned(before, after):
            value, enclosed = self._value(at, position)
            lasting = kind == "settings" or (kind == "code" and not scope and not enclosed)
            label = value if len(value) < 40 else ""
            yield _Place(_Role.DEFINED if lasting else _Role.LOCAL, word, scope, value, label)
        elif _is_literal(token) or kind != "code" or (before == "=" and after not in ("(", ".", "[")):
            label = _label(tokens, position)
            given = "=" if is_whole and before in ("=", ":") else ""
            # As in getenv("RETRIES", "3").
            default = [it for it in tokens[position + 2 : position + 3] if (before, after) == ("(", ",")]
            yield _Place(_Role.VALUE, word, scope, " ".join([given + label, *filter(_is_literal, default)]), label)

    def _has_body(self, at: int) -> bool:
        return self._syntax.kind == "code" or len(self._block(at)) > 1

    def _block(self, at: int) -> range:
        """Return the indexes of a statement and of those nested in it."""
        found, end = self._statements, at + 1
        while end < len(found) and found[end].depth > found[at].depth:
            end += 1
        return range(at, end)

    def _definition(self, at: int) -> str:
        """Return the code of a function or a section, or that of a type without its methods."""
        block, left_out = self._block(at), set[int]()
        if self._syntax.kind == "code" and _is_type(self._statements[at].tokens, self._headers[at]):
            left_out = {it for inner in block[1:] if self._headers[inner] is not None for it in self._block(inner)}
        kept = [self._statements[it] for it in block if it not in left_out]
        own = [it for it in kept if it.tokens not in (["}"], ["end"]) and not (left_out and it.tokens[0] == "@")]
        return canonical([*self._decorators(at), *own], self._syntax).replace(" }", "")

    def _decorators(self, at: int) -> list[Statement]:
        """Return the decorators, annotations or attributes on the lines before a definition."""
        first, found = at, self._statements
        while self._syntax.kind == "code" and first and _is_decorator(found[first - 1].tokens):
            first -= 1
        return [it for it in found[first:at] if it.depth == found[at].depth]

    def _value(self, at: int, position: int) -> tuple[str, bool]:
        """Return the value that the name at a position is given, and whether that is inside brackets."""
        tokens = self._statements[at].tokens
        before, rest = tokens[max(position - MAX_VALUE, 0) : position], tokens[position + 1 : position + MAX_VALUE]
        enclosed = sum(map(before.count, OPENING)) > sum(map(before.count, CLOSING)) or before[-1:] == [","]
        if not enclosed and position < MAX_VALUE:
            nested = [token for it in self._block(at)[1:] for token in self._statements[it].tokens]
            return without_separators([it for it in tokens[position + 1 :] + nested if it != "}"]), False
        depth = end = 0
        while end < len(rest) and (depth or rest[end] not in (",", *CLOSING)):
            depth += (rest[end] in OPENING) - (rest[end] in CLOSING)
            end += 1
        return without_separators([it for it in rest[:end] if it != "}"]), True


def _header(tokens: list[str], syntax: Syntax) -> int | None:
    """Return the position of the name of the function, type or section that a statement opens, if it opens one."""
    words = [at for at, it in enumerate(tokens[:12]) if it.isidentifier() or is_string(it) or it[0].isalpha()]
    if syntax.kind != "code" or not words:
        return words[0] if words and syntax.kind == "settings" else None
    if tokens[:2] == ["func", "("] and ")" in tokens[:-2]:  # A method in Go.
        return tokens.index(")") + 1
    for at in words:
        if tokens[at].lower() in _FUNCTIONS | _TYPES and at + 1 in words and words[: at + 1] == list(range(at + 1)):
            skipped = ("if", "not", "exists", "class", "self")
            return next((it for it in words if it > at and tokens[it].lower() not in skipped), None)
    if tokens[-1] != "{" or tokens[0] in _CONTROL or tokens[0] == "}" or "(" not in tokens:
        return None
    lead = tokens[: tokens.index("(")]
    if "=" in lead and ("=>" in tokens or "function" in lead):  # As in const total = (lines) => {
        return lead.index(":" if ":" in lead[: lead.index("=")] else "=") - 1
    return len(lead) - 1 if lead and lead[-1].isidentifier() and not {"=", "."} & set(lead) else None


def _is_decorator(tokens: list[str]) -> bool:
    return tokens[0] == "@" or (tokens[-1] == "]" and (tokens[0] == "[" or tokens[:2] == ["#", "["]))


def _is_type(tokens: list[str], header: int | None) -> bool:
    return any(it.lower() in _TYPES for it in tokens[:header])


def _is_assigned(before: str, after: str) -> bool:
    """Whether the name between two tokens is given a value, as in `a = 1`, `a: 1` or `#define A 1`."""
    return after in ("=", ":=", "?=") or (after == ":" and before in _BEFORE_KEY) or _is_literal(after)


def _is_literal(token: str) -> bool:
    return is_string(token) or token[:1].isdigit()


def _label(tokens: list[str], position: int) -> str:
    """Return the name that the value at a position is given to, or else the nearest name before it."""
    before = tokens[max(position - 8, 0) : position]
    if before[-3:-2] == [":"] and before[-1] == "=":  # As in retries: int = 3.
        before = before[:-3]
    keys = [it for it, following in pairwise([*before, ""]) if following == ":" or it[0] != '"']
    return next((it.strip('"') for it in reversed(keys) if it.strip('"_')[:1].isalpha()), "")


def _fittest(scores: dict[_Place, int]) -> list[_Place]:
    """Return the places with the highest score, unless they are too many."""
    most = max(scores.values(), default=0)
    best = [it for it, score in scores.items() if score == most]
    return best if len(best) <= MAX_PLACES else []


def _said_in(note: str) -> tuple[list[str], set[str]]:
    """Return a note's words and short phrases, folded, and as they are spelled the words that it writes as code."""
    words = _WORD.findall(note)
    quoted = [word for it in _QUOTED.findall(note) for word in _WORD.findall(it)]
    calls, flags = re.findall(r"\b(\w++)\((?!s\))", note), re.findall(r"(?<![\w-])--(\w[\w-]*)", note)
    code = {*quoted, *calls, *flags, *filter(_LOOKS_LIKE_CODE.search, words)}
    literal = {part for word in code for part in [word, *word.split(".")] if not part.isdigit()}
    parts = [part for word in words if "/" not in word for part in _PART.findall(word)]
    phrases = ["".join(words[at : at + size]) for size in (2, 3) for at in range(len(words))]
    said = [*words, *flags, *parts, *(it for it in phrases if it.isalpha())]
    return list(dict.fromkeys(filter(None, map(_fold, said)))), literal


def _words_of(token: str) -> list[str]:
    """Return the words by which a note could name a token: itself or, for a string, those in it."""
    if token.isidentifier():
        return [token]
    words = _WORD.findall(token[:2000])
    return list(dict.fromkeys(words + [part for word in words for part in _PART.findall(word)]))


def _fold(word: str) -> str:
    """Return one spelling for `MAX_RETRIES`, `maxRetries` and `max-retries`, or for `30`, `30.0` and `30s`."""
    if number := _NUMBER.fullmatch(word):
        return number[1].replace("_", "").removesuffix(".0")
    return word.replace("_", "").replace("-", "").casefold()


@lru_cache(maxsize=4096)
def _stems(name: str) -> frozenset[str]:
    return frozenset(terms(name))
