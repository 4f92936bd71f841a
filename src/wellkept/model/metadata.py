"""Metadata: a small JSON object that an application keeps with a note or a message, and can filter by."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from wellkept.model.errors import Invalid, TooLarge

Metadata = Mapping[str, Any]

MAX_SIZE = 4096
MAX_DEPTH = 8
MAX_FILTER = 20


def encode(metadata: Metadata) -> str:
    """Return metadata as it is stored, which for none is "". Raise if it is too large or deep, or is not JSON."""
    text = _json(_checked(metadata)) if metadata else ""
    if (size := len(text.encode())) > MAX_SIZE:
        raise TooLarge(f"the metadata is {size} bytes as JSON; the limit is {MAX_SIZE}. Put long text in the note.")
    return text


def decode(stored: str) -> dict[str, Any]:
    return json.loads(stored) if stored else {}


def as_text(stored: str) -> str:
    """Return metadata as lines of `key: value` for the guards, from which JSON's escapes would hide things."""
    return "\n".join(_lines("", decode(stored)))


def with_texts(value: Any, change: Callable[[str, str], str], key: str = "") -> Any:
    """Return a JSON value in which each text is what `change` gives for its key and itself."""
    if isinstance(value, Mapping):
        return {name: with_texts(it, change, name) for name, it in value.items()}
    if isinstance(value, list | tuple):
        return [with_texts(it, change, key) for it in value]
    return change(key, value) if isinstance(value, str) else value


def pairs(stored: str) -> str:
    """Return a digest of each key with its value and, if that is a list, with each of its items."""
    found = []
    for key, value in decode(stored).items():
        found += [_pair(key, it) for it in (value, *(value if isinstance(value, list) else ()))]
    return " ".join(found)


def wanted(metadata: Metadata | None) -> list[str] | None:
    """Return the digests that a note's `pairs` must all hold to pass a filter, or None if there is no filter."""
    if not metadata:
        return None
    if len(metadata) > MAX_FILTER:
        raise TooLarge(f"a filter on metadata takes up to {MAX_FILTER} keys. Leave some out.")
    return [_pair(key, value) for key, value in decode(encode(metadata)).items()]


def _checked(value: Any, depth: int = 0) -> Any:
    if isinstance(value, Mapping | list | tuple):
        if depth == MAX_DEPTH:
            raise TooLarge(f"the metadata is nested over {MAX_DEPTH} levels deep. Flatten it.")
        if isinstance(value, Mapping):
            return {str(key): _checked(it, depth + 1) for key, it in value.items()}
        return [_checked(it, depth + 1) for it in value]
    return value


def _json(value: Any) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"))
    except (TypeError, ValueError):
        raise Invalid("metadata holds only what JSON can, so no bytes, NaN or infinity. Give it as text.") from None


def _pair(key: str, value: Any) -> str:
    # JavaScript cannot tell 2.0 from 2.
    plain = json.loads(_json([key, value]), parse_float=lambda it: int(n) if (n := float(it)).is_integer() else n)
    return hashlib.sha256(_json(plain).encode()).hexdigest()[:16]


def _lines(key: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        yield from [f"{key}:"] if key else []
        for name, it in value.items() if isinstance(value, dict) else ((key, it) for it in value):
            yield from _lines(name, it)
    else:
        yield f"{key}: {value if isinstance(value, str) else _json(value)}"
