"""A LangGraph store that keeps each item as a note in a folder of one space."""

import asyncio
import hashlib
import json
import logging
import operator
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from wellkept.api.memory import Memory
from wellkept.guards.screen import refuse_credentials
from wellkept.integrations._agent import Agent
from wellkept.integrations.aio import AsyncMemory
from wellkept.memory.retrieval.search import MAX_HITS
from wellkept.model import paths
from wellkept.model.errors import Invalid, NotFound, quoted
from wellkept.model.results import Entry, Hit, Note
from wellkept.system.install import missing_extra

try:
    from langgraph.store import base
except ImportError as error:
    raise ImportError(missing_extra("LangGraph", "langgraph")) from error

__all__ = ["WellkeptStore"]

_DEPTH = 8
"""Labels that get a folder each. The rest share one, so that a namespace of any depth fits in a path."""
_COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
_WHITESPACE = {r"\n": "\n", r"\r": "\r", r"\t": "\t"}
_UNINDEXED = "index=False"
"""The description of an item that no query is to find."""
_log = logging.getLogger("wellkept")


class WellkeptStore(base.BaseStore):
    """A store of items as notes. It acts as `agent`, unless `memory` is an agent's already.

    Its writes belong to the run that `memory` is. Otherwise each `put`, `delete` or `batch` is a run of its own.
    """

    def __init__(self, memory: Memory | AsyncMemory, *, agent: str = "langgraph", folder: str = "kv/langgraph") -> None:
        self._agent = Agent(memory, agent, one_run=False)
        self._folder = paths.normalise_prefix(folder)

    def batch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        """Return each operation's result. Reads see what was there before the batch, and writes are all or nothing."""
        results: list[base.Result] = []
        puts: dict[str, base.PutOp] = {}
        for op in ops:
            base.validate_op_namespace(op)
            match op:
                case base.GetOp():
                    note = self._read(self._path(op.namespace, op.key))
                    results.append(base.Item(**_decode(note)) if note else None)
                case base.SearchOp():
                    results.append(list(islice(self._search(op), op.offset, op.offset + op.limit)))
                case base.ListNamespacesOp():
                    results.append(self._namespaces(op)[op.offset : op.offset + op.limit])
                case base.PutOp():
                    puts[self._path(op.namespace, op.key)] = op
                    results.append(None)
                case _:
                    raise Invalid(f"{type(op).__name__} is not an operation of a store. Use GetOp, PutOp or the like.")
        self._write(puts)
        return results

    async def abatch(self, ops: Iterable[base.Op]) -> list[base.Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _prefix(self, namespace: tuple[str, ...]) -> str:
        return "/".join([self._folder, *map(_segment, namespace[:_DEPTH])])

    def _path(self, namespace: tuple[str, ...], key: str) -> str:
        deeper = f"/~{_digest('.'.join(namespace[_DEPTH:]))}" if len(namespace) > _DEPTH else ""
        return f"{self._prefix(namespace)}{deeper}/{_segment(key)}.txt"

    def _read(self, path: str) -> Note | None:
        try:
            note = self._agent.memory.read(path)
        except NotFound:
            return None
        return note if note.space == self._agent.space else None

    def _write(self, puts: dict[str, base.PutOp]) -> None:
        """Write each path's item in one batch, deleting those with None that exist. Log the writes that are held."""
        deletions = self._existing([path for path, op in puts.items() if op.value is None])
        try:
            with self._agent.memory.batch() as batch:
                for path, op in puts.items():
                    if op.value is not None:
                        # In a title, a hash after a word such as "token" would pass for a credential.
                        title = paths.stem_of(path).partition("~")[0]
                        batch.write(path, _encode(op), title=title, description=_UNINDEXED if op.index is False else "")
                    elif path in deletions:
                        batch.delete(path)
        except NotFound:
            # Someone else may have deleted one of them meanwhile, which is no failure.
            if (left := self._existing(deletions)) == deletions:
                raise
            self._write({path: op for path, op in puts.items() if op.value is not None or path in left})
            return
        for it in batch.results:
            if it.confirm_command:  # `put` returns nothing, so there is no other way to tell.
                _log.warning("%s is %s, and not live until a reviewer runs: %s", it.path, it.status, it.confirm_command)

    def _existing(self, wanted: list[str]) -> list[str]:
        """Return the paths that have a note in this space, or a proposal of the agent's."""
        proposed = {it.path for it in self._agent.proposals()} if wanted else set()
        return [path for path in wanted if path in proposed or self._read(path)]

    def _items(self, entries: Iterable[Entry]) -> Iterator[base.SearchItem]:
        """Yield the entries' items. A note that is not an item is logged and skipped, so that it hides no other."""
        for entry in entries:
            if note := self._read(entry.path):
                try:
                    yield base.SearchItem(**_decode(note), score=entry.score if isinstance(entry, Hit) else None)
                except Invalid as error:
                    _log.warning("%s", error.message)

    def _search(self, op: base.SearchOp) -> Iterator[base.SearchItem]:
        """Yield the items that match, ignoring the offset."""
        prefix = self._prefix(op.namespace_prefix)
        expected = MAX_HITS if op.filter else op.offset + op.limit
        entries = self._ranked(op.query, prefix, expected) if op.query else self._entries(prefix)
        for item in self._items(it for it in entries if not (op.query and it.description == _UNINDEXED)):
            inside = item.namespace[: len(op.namespace_prefix)] == tuple(op.namespace_prefix)
            if inside and _fields_match(item.value, op.filter or {}):
                yield item

    def _ranked(self, query: str, prefix: str, expected: int) -> Iterator[Entry]:
        """Yield a query's hits, best first. If it has more than a search gives, every other entry follows them."""
        seen: set[str] = set()
        for limit in sorted({min(max(expected, 1), MAX_HITS), MAX_HITS}):
            hits = self._agent.memory.search(query, prefix=prefix, within=self._agent.space, limit=limit)
            yield from (it for it in hits if it.id not in seen)
            if len(hits) < limit:
                return
            seen.update(it.id for it in hits)
        _log.warning("A query ranks %d items at most. The others in %s follow them, with no score.", MAX_HITS, prefix)
        yield from (it for it in self._entries(prefix) if it.id not in seen)

    def _entries(self, prefix: str) -> Iterator[Entry]:
        cursor = None
        while True:
            page = self._agent.memory.list(prefix, within=self._agent.space, limit=500, cursor=cursor)
            yield from page
            if (cursor := page.next_cursor) is None:
                return

    def _namespaces(self, op: base.ListNamespacesOp) -> list[tuple[str, ...]]:
        folders: dict[str, list[Entry]] = {}
        for entry in self._entries(self._folder):
            folders.setdefault(entry.path.rpartition("/")[0], []).append(entry)
        found = [item.namespace for entries in folders.values() for item in islice(self._items(entries), 1)]
        matching = [it for it in found if all(_namespace_matches(it, rule) for rule in op.match_conditions or ())]
        return sorted({it[: op.max_depth] for it in matching})


def _segment(name: str) -> str:
    """Return a name as part of a path: unchanged if it is a short lower-case ASCII slug, or else a hint and a hash."""
    hint = paths.slugify(re.sub(r"[^A-Za-z0-9]", " ", name[:200]), 40)
    return name if name.replace("_", "-") == hint else f"{hint[:24]}~{_digest(name)}"


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()[:20]


def _encode(op: base.PutOp) -> str:
    """Return an item as a note's text: its whole namespace and key on one line, then its value."""
    try:
        value = json.dumps(dict(op.value or {}), ensure_ascii=False, indent=2)
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"the value is not JSON: {error}. Give a dict of text, numbers, lists and dicts.") from None
    text = f"{json.dumps([*op.namespace, op.key], ensure_ascii=False)}\n{value}\n"
    # An escaped line break would join the next word, and hide it from search and from the guards.
    text = re.sub(r"\\.", lambda it: _WHITESPACE.get(it[0], it[0]), text).encode(errors="backslashreplace").decode()
    if '\\"' in text:  # Quotes have to stay escaped, and can hide a quoted password from the gate.
        refuse_credentials("item", text.replace('\\"', '"'))
    return text


def _decode(note: Note) -> dict[str, Any]:
    """Return the fields of the `Item` that a note holds, or raise `Invalid`."""
    decoder, text = json.JSONDecoder(strict=False), note.body.lstrip("\ufeff \r\n")
    try:
        names, end = decoder.raw_decode(text)
        value = decoder.decode(text[end:])
    except (ValueError, RecursionError):
        names = value = None
    if not (isinstance(value, dict) and isinstance(names, list) and {type(it) for it in names} == {str}):
        raise Invalid(f"{note.path} is not a LangGraph item. Put it again, restore an earlier revision, or delete it.")
    times = {"created_at": note.updated_at, "updated_at": note.updated_at}
    return {"namespace": tuple(names[:-1]), "key": names[-1], "value": value, **times}


def _namespace_matches(namespace: tuple[str, ...], rule: base.MatchCondition) -> bool:
    start = len(namespace) - len(rule.path) if rule.match_type == "suffix" else 0
    pairs = zip(rule.path, namespace[start:], strict=False)
    return len(namespace) >= len(rule.path) and all(wanted in ("*", label) for wanted, label in pairs)


def _fields_match(value: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    return all(_value_matches(_field(value, key), it) for key, it in wanted.items())


def _field(value: Any, key: str) -> Any:
    """Return the field of this very name or else, reading dots as a path, a nested one. None if there is neither."""
    if not isinstance(value, dict):
        return None
    outer, dot, inner = key.partition(".")
    return _field(value.get(outer), inner) if dot and key not in value else value.get(key)


def _value_matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Mapping):
        if any(key.startswith("$") for key in wanted):
            return all(_compares(value, sign, other) for sign, other in wanted.items())
        return isinstance(value, dict) and _fields_match(value, wanted)
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_value_matches, value, wanted))
    return bool(value == wanted)


def _compares(value: Any, sign: str, other: Any) -> bool:
    """Whether `value` passes an operator. Ordering is numeric if both convert, textual if both are text, else False."""
    if sign in ("$eq", "$ne"):
        return bool(value == other) == (sign == "$eq")
    if sign not in _COMPARISONS:
        raise Invalid(f"{quoted(sign)} is not an operator of a filter. Use $eq, $ne, {', '.join(_COMPARISONS)}.")
    if isinstance(value, int | float) and isinstance(other, int | float):  # As floats, long integers would be equal.
        return bool(_COMPARISONS[sign](value, other))
    try:
        return bool(_COMPARISONS[sign](float(value), float(other)))
    except (TypeError, ValueError, OverflowError):
        return isinstance(value, str) and isinstance(other, str) and bool(_COMPARISONS[sign](value, other))
