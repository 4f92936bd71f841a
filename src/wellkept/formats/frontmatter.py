"""YAML front matter as people write it.

Each top-level key is read on its own. One that strict YAML refuses, such as `globs: **/*` or `title: Cache: when`,
is taken as the plain text that its author meant, and the keys that Wellkept does not know are kept word for word.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import yaml

from wellkept.model.content import MAX_FRONT_MATTER
from wellkept.model.errors import Invalid, TooLarge
from wellkept.model.metadata import MAX_SIZE as MAX_METADATA

MAX_NESTING = 20
METADATA = "wellkept_metadata"
"""The key for a note's metadata. Other tools' files have a `metadata` of their own, which stays front matter."""

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(---|\.\.\.)[ \t]*(\r?\n|\Z)", re.MULTILINE)
_KEY = re.compile(r"""(["']?)([\w$@](?: *+[\w$@./-])*+) *+\1[ \t]*+:(?!//)(.*)""")
_METADATA_LINE = re.compile(rf"(?m)^{METADATA}:.{{0,{5 * MAX_METADATA}}}\n")
"""Metadata has a limit of its own, and YAML's escapes can make it four times as long."""
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_Anchors = dict[str | None, str | None]
"""The text that each anchor so far stands for, or None for a collection, which is never expanded."""


@dataclass(frozen=True, slots=True)
class Field:
    """One top-level key, with its line number and the text that it was written as."""

    key: str
    line: int
    value: str | list[str] | None
    """None for anything more deeply nested than a list."""
    source: str


def split(text: str) -> tuple[list[Field] | None, str]:
    """Return the fields of a text's front matter, or None if it has none, and its body."""
    if not (opening := _OPENING.match(text)):
        return None, text
    first_line = opening[0].count("\n") + 1
    closing = _CLOSING.search(text, opening.end())
    block = text[opening.end() : closing.start() if closing else None].replace("\r\n", "\n")
    first = next((line for line in block[:MAX_FRONT_MATTER].split("\n") if line.strip() and line[0] != "#"), None)
    if not (_KEY.fullmatch(first) if first else closing and not block.strip()):
        return None, text  # A rule above ordinary prose.
    if closing is None:
        raise Invalid(f"the front matter that opens on line {first_line - 1} never closes. End it with a line of ---.")
    if len(_METADATA_LINE.sub("", block, count=1)) > MAX_FRONT_MATTER:
        raise TooLarge(f"the front matter is over {MAX_FRONT_MATTER} characters. Move some of it into the body.")
    entries: list[tuple[int, list[str]]] = []
    for number, line in enumerate(block.split("\n"), first_line):
        if _KEY.fullmatch(line):
            entries.append((number, [line]))
        elif entries:
            entries[-1][1].append(line)
    anchors: _Anchors = {}
    fields = [_field(number, "\n".join(lines).rstrip(" \t\r\n") + "\n", anchors) for number, lines in entries]
    return fields, text[closing.end() :]


def parse_fields(source: str) -> list[Field]:
    """Return the fields of some front matter that is given without its lines of ---."""
    return split(f"---\n{source}---\n")[0] or []


def join(fields: Mapping[str, object], more: str, body: str) -> str:
    """Return a text whose front matter is `fields` and then the YAML `more`."""
    return f"---\n{dump(fields)}{more}---\n{body}"


def dump(fields: Mapping[str, object]) -> str:
    """Return fields as YAML, in their order and with no line wrapped."""
    text = yaml.safe_dump(dict(fields), allow_unicode=True, sort_keys=False, width=10**6)
    # Unless it is escaped, U+0085 reads back as a space.
    return yaml.safe_dump(dict(fields), sort_keys=False, width=10**6) if "\x85" in text else text


def _field(line: int, source: str, anchors: _Anchors) -> Field:
    first, _, rest = source.partition("\n")
    found = _KEY.fullmatch(first)
    assert found is not None
    key, inline = found[2], found[3].strip()
    try:
        return Field(key, line, _value(source, line, anchors), source)
    except yaml.YAMLError:
        if not inline or any(other[:1].strip() for other in rest.split("\n")):
            problem = f"the front matter's {key}, on line {line}, is not valid YAML. Correct or quote it."
            raise Invalid(problem) from None
        plain = " ".join(f"{inline} {rest}".split())
        return Field(key, line, plain, dump({key: plain}))


def _value(source: str, line: int, anchors: _Anchors) -> str | list[str] | None:
    """Return one key's `Field.value`. It builds nothing from YAML's events, so aliases cannot multiply."""
    scalars, shape, depth = [], "", 0  # The shape has { for a mapping, [ for a list and * for an alias of either.
    for event in yaml.parse(source, _LOADER):
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise yaml.YAMLError
            scalars.append(anchors[event.anchor] or "")
            if anchors[event.anchor] is None:
                shape += "*"
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = event.value
            scalars.append("" if event.value in ("~", "null") and not event.style else event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = None
            shape += "[" if isinstance(event, yaml.SequenceStartEvent) else "{"
            if (depth := depth + 1) > MAX_NESTING:
                raise TooLarge(f"the front matter nests over {MAX_NESTING} levels deep on line {line}. Flatten it.")
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
    if not shape.startswith("{"):
        raise yaml.YAMLError
    if shape == "{":
        return scalars[1]
    return scalars[1:] if shape == "{[" else None
