"""mem0's memories, as its clients for Python and TypeScript list them. Each `user_id` is a user of the application."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
from msgspec import Raw, Struct

from wellkept.formats import frontmatter, records
from wellkept.formats.importer import Entry, Source
from wellkept.model import metadata, names
from wellkept.model.content import MAX_FRONT_MATTER, Draft, digest, first_words
from wellkept.model.errors import Invalid, TooLarge

_SCOPES = ("agent_id", "app_id", "run_id")
"""What mem0 filters by besides the user. They join the metadata, so that searches here can too."""
_UNUSED = ("memory", "hash", "score", "expiration_date")
_KEPT_APART = f"its metadata is no JSON object of up to {metadata.MAX_SIZE} bytes, so it is kept as front matter"


class _Results(Struct):
    results: list[Raw]
    relations: list[Raw] | None = None


class _Memory(Struct):
    memory: str
    id: str | int | None = None
    user_id: str | int | None = None
    expiration_date: str | None = None


def read(source: Source) -> list[Entry]:
    """Read what mem0's `get_all` returns, a list of the hosted client's pages, or a bare list of memories."""
    data = records.read(source.part)
    found = records.document(data, source.part, _Results | list[Raw])
    memories = found.results if isinstance(found, _Results) else [it for page in found for it in _unpaged(page)]
    has_users = re.search(rb'"user_?[iI]d"\s*:\s*["\d]', data) is not None
    load, remark = partial(_load, has_users=has_users), partial(_remark, has_users=has_users)
    entries = [replace(it, remark=remark) for it in records.entries(source.part, data, memories, load)]
    if isinstance(found, _Results) and found.relations:
        name = f"{source.part.name}: relations ({len(found.relations)})"
        reason = "they are derived from the memories, which become notes."
        entries.append(Entry(name, source.part, list, skipped=reason))
    return entries


def _unpaged(raw: Raw) -> list[Raw]:
    try:
        return msgspec.json.decode(raw, type=_Results).results
    except msgspec.DecodeError:
        return [raw]


def _load(raw: Raw, *, has_users: bool) -> Draft:
    given = records.decode(raw, dict[str, Any])
    fields = {_snake_case(key): value for key, value in given.items() if value not in (None, {}, [])}
    it = records.decode(msgspec.json.encode(fields), _Memory)
    user, folder = None, "mem0"
    if it.user_id is not None:
        names.user_part(user := str(it.user_id))
        folder = f"mem0/{records.file_name(user)}"
    name = digest(it.memory.encode()) if it.id is None else records.file_name(str(it.id))
    own, rest = _divide({key: value for key, value in fields.items() if key not in _UNUSED})
    if len(msgspec.json.encode(rest).decode()) > MAX_FRONT_MATTER:  # Before it is written as YAML, which is slow.
        raise TooLarge(f"its metadata is over {MAX_FRONT_MATTER} characters. Shorten it.")
    return Draft(
        f"knowledge/{folder}/{name}.md",
        it.memory.encode(),
        first_words(it.memory),
        expires=it.expiration_date or "never",
        front_matter=frontmatter.dump({"mem0": rest}) if rest else "",
        metadata=own,
        user=user,
        propose=has_users and user is None and "run_id" in fields,  # It may be of one user's conversation.
    )


def _snake_case(key: str) -> str:
    """Return a key as Python's client spells it. TypeScript's has `userId`, which must not pass for nobody's."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[- ]", "_", key.strip()).lower()


def _divide(fields: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a memory's metadata, with its `_SCOPES` if they fit too, and the fields that are left for front matter."""
    scopes, own = {key: fields[key] for key in _SCOPES if key in fields}, fields.get("metadata", {})
    for found in (scopes | own, own) if isinstance(own, dict) else ():
        if _fits(found):
            return found, {key: value for key, value in fields.items() if key != "metadata"}
    return scopes if _fits(scopes) else {}, fields


def _fits(found: dict[str, Any]) -> bool:
    with suppress(Invalid, TooLarge):
        metadata.encode(found)
        return True
    return False


def _remark(draft: Draft, *, has_users: bool) -> str:
    shared = "it has no user_id, so every user reads it once it is live" if has_users and draft.user is None else ""
    return "; ".join(filter(None, [shared, _KEPT_APART if "\n  metadata:" in (draft.front_matter or "") else ""]))
