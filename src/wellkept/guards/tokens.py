"""Find keys among long unbroken strings, by their prefix, by what they are called, and by how random they look."""

import re
from collections.abc import Iterator

from wellkept.guards.finding import Finding
from wellkept.guards.ids import is_marked_as_an_id, is_name, outgrows_an_id, public_spans
from wellkept.guards.labels import is_called_a_key
from wellkept.guards.prefixes import find_prefixed_keys
from wellkept.guards.shapes import find_vendor_keys
from wellkept.guards.values import is_generated, is_placeholder

# Printable ASCII but for spaces, quotes and backslashes.
_RUN = re.compile(r"[!#-&(-\[\]-~]{12,}")
# Most long runs are slugs, paths and addresses, and this spares them every other test.
_PLAIN = re.compile(r"(?:[\W_]*+(?:(?:[A-Z]?[a-z]{1,15}+|[A-Z]{1,15}+)[0-9]{0,2}+|[0-9]{1,4}+)(?![^\W_]))*+[\W_]*+")

# These are kept as source, for `re` to compile on first use: most texts never need them.
# Brackets, commas and the like part one value from the next.
_WORD = r"[^&(),;<>\[\]`{}]{12,}"
_ESCAPE = r"(?<!\\)\\++(?:[nrt]|u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2})"
_VALUE_START = r"^[*|]*|(?<=[=:|>])(?=[^=/])"
_VALUE = r"(?:(?<=\|)[^|]*|(?<!\|)[^&,;<>?]*)[\w+/=-]"
_TOKEN = r"[A-Za-z0-9_+](?:[A-Za-z0-9_+/.~%-]|(?<=[0-9a-f]{12}):(?=[0-9a-f]{32}\b)){14,}[A-Za-z0-9_+/-]={0,2}"
_FOLDERS, _EXTENSION = r"^(?:[a-z_.-]{3,16}/)+", r"\.[a-z]{2,4}$"
_MOST_LABELS = 12
"""How many places in one word are tried as the start of a value. Each try reads the rest of the word."""


def find_tokens(text: str, *, longest_id: int | None) -> Iterator[Finding]:
    """Yield the keys among the long strings in `text`.

    One with no prefix or label counts if it has more random characters than `longest_id`, and never if that is None.
    """
    public: bytearray | None = None
    # An escape is no part of the string after it, and a mask that took half of one would break JSON.
    written, text = text, re.sub(_ESCAPE, lambda it: " " * len(it[0]), text) if "\\" in text else text
    for word in _words(text):
        # One character earlier, for a key whose first letter made an escape of the backslash before it.
        yield from find_vendor_keys(written, max(word.start() - 1, 0), word.end())
        yield from find_prefixed_keys(text, *word.span())
        yield from _find_labelled(text, *word.span())
        if longest_id is None or len(word[0]) <= longest_id:
            continue
        for token in re.compile(_TOKEN).finditer(text, *word.span()):
            if outgrows_an_id(token[0], longest_id):
                public = public or public_spans(text)
                if not public[token.start()] and not is_marked_as_an_id(text, *token.span()):
                    start = token.start() + len(token[0]) - len(re.sub(_FOLDERS, "", token[0]))
                    yield Finding("random-looking token", start, token.start() + len(re.sub(_EXTENSION, "", token[0])))


def _words(text: str) -> Iterator[re.Match[str]]:
    """Yield the long strings that are not plainly made of words. A quoted one comes whole, as well as in parts."""
    for run in _RUN.finditer(text):
        if _PLAIN.fullmatch(run[0]):
            continue
        words = list(re.compile(_WORD).finditer(text, *run.span()))
        if _is_quoted(text, *run.span()) and [word[0] for word in words] != [run[0]]:
            yield run
        yield from words


def _is_quoted(text: str, start: int, end: int) -> bool:
    return text.endswith(("'", '"'), 0, start) and text.startswith(("'", '"', "\\"), end)


def _find_labelled(text: str, start: int, end: int) -> Iterator[Finding]:
    """Yield the values in a word that are called a key: the word itself, or what follows a name and `=` in it."""
    position = 0
    for index, gap in enumerate(re.finditer(_VALUE_START, text[start:end])):
        if index == _MOST_LABELS:
            return
        first = start + gap.end()
        if first >= position and (value := re.compile(_VALUE).match(text, first, end)):
            last = end if _is_quoted(text, first, end) else value.end()
            if _may_be_a_key(text[first:last]) and is_called_a_key(text, first, last):
                position = last
                yield Finding("key or token", first, last)


def _may_be_a_key(value: str) -> bool:
    is_long_enough = len(value) >= 16 or (len(value) >= 12 and value.isalnum() and not value.isalpha())
    is_mixed = len(re.findall(r"[A-Za-z][0-9]|[0-9][A-Za-z]", value)) >= max(4, len(value) // 6)
    return is_long_enough and (is_generated(value) or is_mixed) and not (is_name(value) or is_placeholder(value))
