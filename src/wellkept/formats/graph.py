"""The reference MCP server's knowledge graph. An entity is a note, with the relations that start from it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct

from wellkept.formats import records
from wellkept.formats.importer import Entry, Source
from wellkept.model.content import MAX_TITLE, Draft
from wellkept.model.errors import WellkeptError

_ONE_DOCUMENT = re.compile(rb"""\s*+(\[\s*+[{\]]|\{[ \t]*+[\r\n]|\{[^\r\n]*?"(entities|relations)"\s*:\s*\[)""")

_Row = tuple[str, str, bytes | Raw, Any]
"""A row's name in a report, its place in an error, its JSON, and the type that it should have."""


class _Graph(Struct):
    entities: list[Raw] = []
    relations: list[Raw] = []


class _Observation(Struct):
    text: str
    timestamp: str | float | None = None


class _Entity(Struct, tag="entity", rename="camel"):
    name: str
    entity_type: str = ""
    observations: list[str | _Observation] = []


class _Relation(Struct, tag="relation", rename={"name": "from", "relation_type": "relationType"}):
    name: str
    to: str
    relation_type: str


@dataclass
class _Node:
    source: str
    kind: str = ""
    facts: list[str] = field(default_factory=list)
    relations: list[str] = field(default_factory=list)


def read(source: Source) -> list[Entry]:
    """Read the server's own JSON Lines, or one document: what `read_graph` returns, or a list of those lines."""
    file, data = source.part, records.read(source.part)
    nodes: dict[str, _Node] = {}
    refused = []
    for name, where, raw, kind in _items(file, data) if _ONE_DOCUMENT.match(data) else _lines(file, data):
        try:
            records.check_shape(bytes(raw))
            row = records.decode(raw, kind)
        except WellkeptError as error:
            refused.append(Entry(name, file, partial(records.refuse, where, error)))
            continue
        node = nodes.setdefault(row.name, _Node(name))
        if isinstance(row, _Relation):
            node.relations.append(f"{row.relation_type} [[{row.to}]]")
        else:
            node.kind = row.entity_type or node.kind
            node.facts += map(_observation_text, row.observations)
    return [Entry(it.source, file, partial(_entity_note, name, it)) for name, it in nodes.items()] + refused


def _lines(file: Path, data: bytes) -> Iterator[_Row]:
    records.check_count(file, max(data.count(b"\n"), data.count(b"\r")))
    for number, line in enumerate(data.splitlines(), 1):
        if line.strip():
            yield f"{file.name}:{number}", f"line {number}", line, _Entity | _Relation


def _items(file: Path, data: bytes) -> Iterator[_Row]:
    found = records.document(data, file, _Graph | list[Raw])
    lists: list[tuple[str, list[Raw], Any]] = (
        [("item", found, _Entity | _Relation)]
        if isinstance(found, list)
        else [("entity", found.entities, _Entity), ("relation", found.relations, _Relation)]
    )
    records.check_count(file, sum(len(items) for _, items, _ in lists))
    for noun, items, kind in lists:
        for number, raw in enumerate(items, 1):
            yield f"{file.name}, {noun} {number}", f"{noun} {number}", raw, kind


def _entity_note(name: str, node: _Node) -> list[Draft]:
    title = " ".join(name.split())
    body = f"# {title}\n\nType: {node.kind}\n" if node.kind else f"# {title}\n"
    for heading, lines in (("Observations", node.facts), ("Relations", node.relations)):
        if bullets := "".join("- " + it.replace("\n", "\n  ") + "\n" for it in dict.fromkeys(lines)):
            body += f"\n## {heading}\n\n{bullets}"
    return [Draft(f"knowledge/graph/{records.file_name(name)}.md", body.encode(), title[:MAX_TITLE])]


def _observation_text(it: str | _Observation) -> str:
    if isinstance(it, str):
        return it
    return it.text if it.timestamp is None else f"{it.text} ({it.timestamp})"
