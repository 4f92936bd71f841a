"""One note as one file, and back."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, BinaryIO

import msgspec

from wellkept.formats import frontmatter
from wellkept.formats.frontmatter import METADATA, Field
from wellkept.model import markers, metadata, names, paths
from wellkept.model.content import Draft, check_kind
from wellkept.model.errors import Invalid, TooLarge
from wellkept.model.policy import MAX_FILE, describe_size
from wellkept.model.results import Note
from wellkept.model.times import in_local_zone, parse_expiry, parse_time

SHARED, PERSONA = "workspace_shared", "template_persona"


def is_markdown(name: str) -> bool:
    return name.lower().endswith((".md", ".mdc", ".markdown", ".txt"))


def is_raw(path: str) -> bool:
    """Whether a note travels byte for byte, with no front matter, as in `files/` and, unless it is `.md`, `kv/`."""
    section = paths.section_of(path)
    return section == "files" or (section == "kv" and not path.lower().endswith(".md"))


def read_bytes(file: BinaryIO) -> bytes:
    """Return all of a file, or raise `TooLarge` without reading past what a note can hold."""
    if len(data := file.read(MAX_FILE + 1)) > MAX_FILE:
        raise TooLarge(f"the file is over {describe_size(MAX_FILE)}, the most that a note can hold. Split it.")
    return data


def parse(
    data: bytes, defaults: Draft, *, scope: str | None = None, agent: str | None = None, exact: bool = False
) -> Draft:
    """Return the note in a file. `defaults` fill in what its front matter leaves out; `scope` and `agent` overrule it.

    With `exact`, a text that has no front matter keeps its line ends. If the default path `is_raw`, all is body.
    """
    fields, body = (None, data)
    if not is_raw(defaults.path):
        fields, body = split(data, exact=exact, quotes=paths.section_of(defaults.path) == "chat")
    given = {field.key.lower(): field for field in fields or []}
    known = {key: _read(field, key) for key, field in given.items() if _is_ours(key, given, defaults.path)}
    unknown = (
        None if fields is None else _source_of_unknown([field for field in fields if field.key.lower() not in known])
    )
    known = {key: value for key, value in known.items() if value is not None and key != "status"}

    stated_scope = known.pop("scope", SHARED if defaults.agent is None else PERSONA)
    stated_agent = known.pop("agent", defaults.agent)
    agent = agent or (None if scope == SHARED else stated_agent) or None
    check_scope(scope or stated_scope, agent)
    path = known.pop("slug", None) or known.get("path") or defaults.path
    if paths.section_of(defaults.path) == "untrusted":  # A file cannot talk its own way out of quarantine.
        path = paths.in_quarantine(paths.normalise(path))
    known |= {"path": path, "agent": agent, "propose": bool(known.pop("proposed_by", defaults.propose))}
    known["metadata"] = known.pop(METADATA, defaults.metadata)
    return replace(defaults, body=body, front_matter=unknown, **known)


def split(data: bytes, *, exact: bool = False, quotes: bool = False) -> tuple[list[Field] | None, bytes]:
    """Return a file's fields, or None, and its body. CRLF may become LF, but with `exact` not if it has no fields.

    Git's conflict markers are refused, unless the file `quotes` what someone said.
    """
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(
            "the file is not UTF-8 text; it may be UTF-16, another encoding or binary. "
            "Save it as UTF-8, or keep it as an attachment under files/."
        ) from None
    # Other line ends are the editor's doing, unless the front matter has plain ones: then they are the note's own.
    plain = text if text.startswith("---\n") else re.sub(r"\r\n?", "\n", text)
    if not quotes:
        markers.refuse_conflict(plain)
    fields, body = frontmatter.split(plain)
    return fields, (text if exact and fields is None else body).encode()


def parse_foreign(data: bytes, path: str) -> tuple[Draft, dict[str, Field]]:
    """Return another tool's file as a draft, and its fields by lower-case key. Only title and description are used."""
    fields, body = split(data)
    given = {field.key.lower(): field for field in fields or []}
    known = {key: _read(given[key], key) for key in ("title", "description") if key in given}
    unknown = _source_of_unknown([field for field in fields or [] if field.key.lower() not in known])
    return Draft(path, body, known.get("title"), known.get("description") or None, front_matter=unknown), given


def _source_of_unknown(fields: list[Field]) -> str:
    """Return the YAML of the keys that are not Wellkept's. An export must be able to write it without the rest."""
    source = "".join(field.source for field in fields)
    with suppress(Invalid):
        if [it.value for it in frontmatter.parse_fields(source)] == [it.value for it in fields]:
            return source
    raise Invalid("the front matter has an alias of one of Wellkept's own keys. Write its value out.")


def check_scope(scope: str | None, agent: str | None) -> None:
    """Raise `Invalid` for an unknown scope, `PERSONA` with no agent, or `SHARED` with one. No scope always passes."""
    if scope not in (SHARED, PERSONA, None):
        raise Invalid(f"{scope!r} is not a scope. The scopes are {SHARED} and {PERSONA}.")
    if scope == PERSONA and not agent:
        raise Invalid(f"the scope {PERSONA} is one agent's own memory. Name it with --agent, or agent: in the file.")
    if scope == SHARED and agent:
        raise Invalid(f"a note in the scope {SHARED} belongs to no agent. Leave that out, or give the scope {PERSONA}.")


def render(note: Note, *, with_location: bool = True) -> bytes:
    """Return a note as a file, bare if it `is_raw`. Its path, agent, date and metadata need `with_location`."""
    if is_raw(note.path):
        return note.body.encode() if note.data is None else note.data
    fields: dict[str, object] = {}
    if with_location:
        fields = {"slug": slug} if (slug := paths.slug_of(note.path)) else {"path": note.path}
    fields |= {"title": note.title, "description": note.description, "kind": note.kind}
    fields |= {"refs": list(note.refs), "pinned": note.pinned}
    optional = {"expires": note.expires and note.expires.isoformat(), "speaker": note.speaker}
    optional["time"] = note.time and note.time.isoformat()
    if with_location and note.stated_at and not note.time:
        optional["stated_at"] = note.stated_at.isoformat()
    if with_location:
        optional[METADATA] = metadata.encode(note.metadata)
    if with_location and (agent := agent_of(note)):
        optional |= {"scope": PERSONA, "agent": agent}
    if note.state == "pending":
        optional |= {"status": "pending", "proposed_by": note.author}
    fields |= {key: value for key, value in optional.items() if value}
    unknown = frontmatter.parse_fields(note.front_matter)
    more = "".join(field.source for field in unknown if field.key.lower() not in fields)
    return frontmatter.join(fields, more, note.body).encode()


def agent_of(note: Note) -> str | None:
    """Return the agent whose own memory a note is, if any."""
    return names.holder_of(note.space) if "/@" in note.space else None


def _is_ours(key: str, given: dict[str, Field], path: str) -> bool:
    """Whether a key has Wellkept's meaning in this file. Other tools use some of the same keys for other things."""
    value = str(given[key].value).strip().lower()
    if key in ("speaker", "time"):
        return paths.section_of(str(given["path"].value) if "path" in given else path) == "chat"
    ours = {
        "path": paths.section_of(value) in paths.SECTIONS,
        "scope": value in (SHARED, PERSONA),
        "status": "proposed_by" in given,
    }
    return ours.get(key, key in _READERS)


def _read(field: Field, key: str) -> Any:
    """Return a front matter field as the type that `key` takes, or None if it says nothing. A bad one is `Invalid`."""
    value = field.value
    try:
        if key == "refs" and value is not None:
            return [ref for ref in (value.split(", ") if isinstance(value, str) else value) if ref]
        if not isinstance(value, str):
            if key not in ("title", "description", METADATA):
                raise Invalid("it must be one value.")
            value = field.source.partition(":")[2]  # `title: [Draft]` is a list only to YAML.
        return _READERS[key](value.strip()) if value.strip() or key in ("description", "expires") else None
    except Invalid as error:
        raise Invalid(f"the front matter's {field.key}, on line {field.line}: {error}") from None


def _boolean(value: str) -> bool:
    if value.lower() not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise Invalid("it must be true or false.")
    return value.lower() in ("true", "yes", "on", "1")


def _metadata(value: str) -> metadata.Metadata:
    """Read JSON, which keeps each value's type. YAML would take `no` for false, and `1.10` for a number."""
    try:
        found = msgspec.json.decode(value, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        raise Invalid('it must be a JSON object, such as {"source": "ticket-17"}.') from None
    metadata.encode(found)
    return found


def _expiry(value: str) -> str:
    parse_expiry(value)
    return in_local_zone(value, "after")


_READERS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(["path", "description", "refs", "agent", "speaker", "status", "proposed_by"], str),
    "slug": lambda value: paths.from_slug(value.lower()),
    "title": lambda value: " ".join(value.splitlines()),
    "kind": lambda value: check_kind(value.lower()),
    "scope": str.lower,
    "pinned": _boolean,
    "expires": _expiry,
    "time": parse_time,
    "stated_at": parse_time,
    METADATA: _metadata,
}
