"""Source code as statements of tokens, without its comments and layout. It needs no parser for any language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

_HASH, _DASHES, _SEMICOLON = r"(?<!\S)#[^\n]*", r"--[^\n]*", r"(?<!\S);[^\n]*"
# Not the slashes of an address, a glob or a regular expression.
_SLASHES, _STARS = r"(?<![:\\])//[^\n]*", r"(?<![\w/\\*.])/\*.*?(?:\*/|\Z)"
_MARKUP = r"<!--.*?(?:-->|\Z)"
# A string that is never closed ends with its line, or with the file, so that no text is scanned twice.
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*+"?', r"'(?:[^'\\\n]|\\.)*+'?"
_QUOTED = rf"{_DOUBLE}|(?<![\w&<]){_SINGLE}"  # Not an apostrophe, or a lifetime in Rust.
_TRIPLE = "|".join(rf"{it * 3}(?:[^\\]|\\.)*?(?:{it * 3}|\\?\Z)" for it in "\"'")
_BACKTICKS = r"`(?:[^`\\]|\\.)*+`?"
_OPERATOR = r"[=!<>]=+|=>|::|[:?]=|\S"
_NAME, _SETTING = r"\d\w*(?:\.\d\w*)*|\w+", r"\w+(?:[-./]\w+)*"


@dataclass(frozen=True, slots=True)
class Syntax:
    """How a family of languages is written, as regular expressions."""

    kind: Literal["code", "settings", "prose"]
    comment: str
    string: str = _QUOTED
    indented: bool = False
    """Indentation has a meaning."""


_PYTHON = Syntax("code", r"#[^\n]*|\\\n", rf"[rRbBuUfF]{{0,2}}(?:{_TRIPLE}|{_DOUBLE}|{_SINGLE})", indented=True)
_OTHER = Syntax("settings", rf"{_HASH}|(?<!\S)//[^\n]*")
_FAMILIES = {
    "py pyi pyx bzl": _PYTHON,
    "c h cc cpp cxx hpp m mm cs java kt kts scala swift dart rs zig groovy gradle proto prisma sol": Syntax(
        "code", f"{_SLASHES}|{_STARS}", f"{_TRIPLE}|{_QUOTED}"
    ),
    "js jsx mjs cjs ts tsx mts cts go vue svelte astro": Syntax(
        "code", rf"\{{/\*[^\n{{]*?\*/\}}|{_SLASHES}|{_STARS}|{_MARKUP}", f"{_QUOTED}|{_BACKTICKS}"
    ),
    "php tf tfvars hcl nix": Syntax("code", rf"(?!#\[){_HASH}|{_SLASHES}|{_STARS}"),
    "rb rake": Syntax("code", rf"(?<=\n)=begin\b.*?(?:\n=end\b|\Z)|{_HASH}"),
    "ex exs pl pm r cr nim graphql gql": Syntax("code", _HASH),
    "jl": Syntax("code", rf"#=.*?(?:=#|\Z)|{_HASH}"),
    "ps1 psm1": Syntax("code", rf"<#.*?(?:#>|\Z)|{_HASH}"),
    "sql": Syntax("code", f"{_DASHES}|{_STARS}"),
    "lua": Syntax("code", rf"--\[=*\[.*?(?:\]=*\]|\Z)|{_DASHES}"),
    "hs elm": Syntax("code", rf"\{{-(?!#).*?(?:-\}}|\Z)|{_DASHES}"),
    "ml mli fs fsx": Syntax("code", rf"\(\*(?!\)).*?(?:\*\)|\Z)|{_SLASHES}", _DOUBLE),
    "erl hrl tex": Syntax("code", r"(?<!\\)%[^\n]*", _DOUBLE),
    "vb bas": Syntax("code", r"'[^\n]*", _DOUBLE),
    "bat cmd": Syntax("settings", r"(?<!\S)(?i:@?rem\b|::)[^\n]*"),
    "clj cljs el lisp scm": Syntax("code", _SEMICOLON, _DOUBLE),
    "yml yaml": Syntax("settings", _HASH, indented=True),
    "ini cfg conf": Syntax("settings", f"{_HASH}|{_SEMICOLON}"),
    "json jsonc json5 css scss less": Syntax("settings", f"{_SLASHES}|{_STARS}"),
    "html htm xml svg csproj plist j2 jinja": Syntax("settings", rf"{_MARKUP}|\{{#[^\n{{]*?#\}}"),
    "md mdx markdown rst adoc txt csv tsv": Syntax("prose", _MARKUP, "(?!)"),
}
_SYNTAXES = {suffix: syntax for suffixes, syntax in _FAMILIES.items() for suffix in suffixes.split()}
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")


@dataclass(slots=True)
class Statement:
    """A line with those that continue it. Lines count from 0, and `depth` is the number of statements around it."""

    first_line: int
    last_line: int
    indent: int
    tokens: list[str]
    depth: int = 0


def syntax_of(name: str) -> Syntax:
    """Return the syntax of a file with this name. One of an unknown kind is read as a script or as settings."""
    if re.fullmatch(r"(requirements|constraints).*\.txt|CMakeLists\.txt", name):
        return _OTHER
    return _SYNTAXES.get(PurePosixPath(name).suffix[1:].lower(), _OTHER)


def statements(text: str, syntax: Syntax) -> list[Statement]:
    """Return a text's statements. Every string is in double quotes, and Python's docstrings are left out."""
    opening, closing = (OPENING, CLOSING) if syntax.indented else (OPENING[:2], CLOSING[:2])
    found: list[Statement] = []
    unclosed = 0
    for line in _lines(text, syntax):
        first, last = line.tokens[0], found[-1] if found else None
        inside = last and unclosed > 0 and (line.indent > last.indent or first in CLOSING)
        if last and syntax.kind != "prose" and (inside or (first == "{" and line.indent == last.indent)):
            last.tokens += line.tokens
            last.last_line = line.last_line
        elif syntax is _PYTHON and len(line.tokens) == 1 and is_string(first):
            continue
        else:
            found.append(line)
            unclosed = 0
        unclosed += sum(map(line.tokens.count, opening)) - sum(map(line.tokens.count, closing))
    _set_depths(found, sections=syntax.kind == "settings" and not syntax.indented)
    return found


def is_string(token: str) -> bool:
    return len(token) > 1 and token[0] == '"'


def canonical(some: list[Statement], syntax: Syntax) -> str:
    """Return statements as a text that stays the same however a formatter lays them out."""
    if not (syntax.indented and some):
        return without_separators([token for it in some for token in it.tokens])
    return "\n".join(f"{it.depth - some[0].depth} {without_separators(it.tokens)}" for it in some)


def without_separators(tokens: list[str]) -> str:
    return " ".join([it for it in tokens if it not in (",", ";")])


def _lines(text: str, syntax: Syntax) -> Iterator[Statement]:
    """Yield each line that has any tokens. A string or a comment may carry it over several."""
    word = _NAME if syntax.kind == "code" else _SETTING
    pattern = rf"(?s)[^\S\n]*+(?:(\n[ \t]*)|({syntax.comment})|({syntax.string})|({word}|{_OPERATOR})|\Z)"
    number, line = -1, Statement(0, 0, 0, [])
    for start, comment, string, token in re.findall(pattern, f"\n{text}\n"):
        if token:
            line.tokens.append(token)
        elif start:
            if line.tokens:
                line.last_line = number
                yield line
            number += 1
            line = Statement(number, number, len(start[1:].expandtabs()), [])
        else:
            number += (comment or string).count("\n")
            line.tokens += ['"{}"'.format(string.lstrip("rRbBuUfF").strip("\"'`"))] if string else []
    if line.tokens:  # A string or a comment was never closed.
        yield line


def _set_depths(found: list[Statement], *, sections: bool) -> None:
    """Nest statements by their indentation and, with `sections`, under headers such as `[server]`."""
    around: list[int] = []
    for it in found:
        is_header = sections and it.indent == 0 and (it.tokens[0], it.tokens[-1]) == ("[", "]")
        indent = -1 if is_header else it.indent
        while around and around[-1] >= indent:
            around.pop()
        it.depth = len(around)
        around.append(indent)
