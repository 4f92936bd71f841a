"""Reading JSON within limits, lists of records, and Wellkept's own export, which is one."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, NoReturn

import msgspec
from msgspec import Raw, Struct

from wellkept.formats import frontmatter
from wellkept.formats.export import is_personal
from wellkept.formats.importer import MAX_FILES, Entry, Source
from wellkept.model import markers, metadata, names, paths
from wellkept.model.content import Draft, digest
from wellkept.model.errors import Invalid, TooLarge, WellkeptError
from wellkept.model.policy import MB, describe_size

MAX_JSON = 64 * MB
MAX_NESTING = 32
MAX_VALUES = 4_000_000

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[]{},"))
_COPIED = ("title", "description", "kind", "refs", "pinned", "speaker", "time", "metadata")


class _Export(Struct):
    format: Literal["wellkept-notes"]
    version: int
    space: str
    items: list[Raw]


class _Note(Struct):
    path: str
    body: str
    space: str = ""
    data: bytes | None = None
    title: str | None = None
    description: str | None = None
    kind: str | None = None
    refs: list[str] | None = None
    pinned: bool | None = None
    expires: str | None = None
    speaker: str | None = None
    time: datetime | None = None
    stated_at: datetime | None = None
    updated_at: datetime | None = None
    front_matter: str = ""
    metadata: dict[str, Any] | None = None
    state: Literal["live", "pending", "quarantined"] = "live"


def wellkept(source: Source) -> list[Entry]:
    data = read(source.part)
    export = document(data, source.part, _Export)
    if export.version != 1:
        raise Invalid(f"{source.part.name} is an export of version {export.version}. Upgrade Wellkept to read it.")

    def load(raw: Raw) -> Draft:
        it = decode(raw, _Note)
        frontmatter.parse_fields(it.front_matter)  # Or a later export would fail on it.
        metadata.encode(it.metadata or {})
        return Draft(
            paths.in_quarantine(paths.normalise(it.path)) if it.state == "quarantined" else it.path,
            it.body.encode() if it.data is None else it.data,
            expires=it.expires or "never",
            front_matter=it.front_matter.removesuffix("\n") + "\n" if it.front_matter else "",
            agent=names.holder_of(it.space) if it.space != export.space else None,
            propose=it.state == "pending",
            stated_at=it.stated_at or it.updated_at,
            **{name: getattr(it, name) for name in _COPIED},
        )

    found = entries(source.part, data, export.items, load)
    return [replace(it, personal=is_personal(export.space), of_user=names.is_user(export.space)) for it in found]


def is_json(path: Path) -> bool:
    return path.suffix.lower() in (".json", ".jsonl", ".ndjson", ".af") and path.is_file()


def start_of(file: Path) -> bytes:
    """Return enough of a JSON file to tell its format by, or nothing for any other file."""
    if not is_json(file):
        return b""
    with file.open("rb") as opened:
        return opened.read(65_536).replace(b"\0", b"")  # So that UTF-16 is known, and refused as that.


def file_name(name: str) -> str:
    """Return a name's slug, with a digest where the two differ, so that `C++` and `C#` always stay apart."""
    slug = paths.slugify(name)
    return slug if slug == name else f"{slug}-{digest(f'<{name}>'.encode())[:6]}"


def entries(file: Path, data: bytes, records: list[Raw], load: Callable[[Raw], Draft]) -> list[Entry]:
    """Return an entry for each record of the JSON `data`. Its name and its errors say which line it is on."""

    def located(raw: Raw, where: str) -> list[Draft]:
        try:
            return [load(raw)]
        except WellkeptError as error:
            refuse(where, error)

    check_count(file, len(records))
    share_lines = data.count(b"\n") < len(records)
    listed, line, start, end = [], 1, 0, 0
    for number, raw in enumerate(records, 1):
        found = data.index(raw, end)
        line, start, end = line + data.count(b"\n", start, found), found, found + len(raw)
        source = f"{file.name}:{line}, item {number}" if share_lines else f"{file.name}:{line}"
        listed.append(Entry(source, file, partial(located, raw, f"item {number}, on line {line}")))
    return listed


def refuse(where: str, error: WellkeptError) -> NoReturn:
    raise type(error)(f"{where}: {error}") from None


def read(file: Path) -> bytes:
    """Return the bytes of a JSON file that is within the limit."""
    if not file.is_file():
        raise Invalid(f"this format is one JSON file, and {file} is not a file. Name the file itself.")
    if file.stat().st_size > MAX_JSON:
        raise TooLarge(f"{file.name} is over {describe_size(MAX_JSON)}. Export it in parts, or as a folder.")
    data = file.read_bytes().removeprefix(b"\xef\xbb\xbf")
    if b"\0" in data[:4]:
        raise Invalid(f"{file.name} is not UTF-8 text; it may be UTF-16. Save it as UTF-8.")
    # Or the lines of both sides would come in, and only the markers be refused.
    markers.refuse_conflict(data.decode(errors="replace"), f"file {file.name}")
    return data


def document(data: bytes, file: Path, kind: Any) -> Any:
    """Decode a file's JSON as the type `kind`, or raise an error that names the line."""
    try:
        check_shape(data)
        return decode(data, kind)
    except WellkeptError as error:
        at = re.search(r"\(byte (\d+)\)|truncated", error.message)
        line = at and data.count(b"\n", 0, int(at[1] or len(data.rstrip()))) + 1
        refuse(f"{file.name}, line {line}" if line else file.name, error)


def decode(data: bytes | Raw, kind: Any) -> Any:
    try:
        return msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError as error:
        raise Invalid(f"it is not what this format holds. {error}. Correct it, or check the format.") from None
    except UnicodeError:
        raise Invalid("it is not UTF-8 text. Save it as UTF-8.") from None


def check_shape(data: bytes) -> None:
    """Raise `TooLarge` for JSON that nests too deep or holds too many values, without building any of it."""
    marks = _STRING.sub(b"", data).translate(None, _NOT_STRUCTURE)
    depths = accumulate(1 if it in b"[{" else -1 for it in marks[:MAX_VALUES].replace(b",", b""))
    if any(depth > MAX_NESTING for depth in depths):
        raise TooLarge(f"it nests over {MAX_NESTING} levels deep. Flatten it.")
    if len(marks) > MAX_VALUES:
        raise TooLarge(f"it holds over {MAX_VALUES} values. Export it in parts.")


def check_count(file: Path, records: int) -> None:
    if records > MAX_FILES:
        raise TooLarge(f"{file.name} holds over {MAX_FILES} records. Export it in parts.")
