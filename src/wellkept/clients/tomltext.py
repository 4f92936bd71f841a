"""TOML that a person wrote: a change keeps its layout, and each comment stays beside what it is about."""

import re
import tomllib
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.items import InlineTable, Table

_EMPTIED = "\0"
"""Stands for the name of a table whose header is to go. No TOML file holds this."""


def patch(text: str, new: dict[str, Any]) -> str:
    """Return the text changed to hold `new`. Raise `ValueError` if that cannot be done safely."""
    for attempt in (_append, _edit):
        with suppress(ValueError):
            if tomllib.loads(patched := attempt(text, new)) == new:
                return patched
    raise ValueError("its tables are laid out in a way that cannot be changed safely")


def _append(text: str, new: dict[str, Any]) -> str:
    """Return the text with the new tables at its end, where they part no comment from the table below it."""
    added = tomlkit.dumps(_added(tomllib.loads(text), new))
    return f"{text}\n{added}" if text else added


def _added(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Return the part of `new` that `old` does not hold."""
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    return {key: _added(old[key], it) if isinstance(old.get(key), dict) else it for key, it in changed.items()}


def _edit(text: str, new: dict[str, Any]) -> str:
    """Return the text edited in place, without the headers of tables that are gone."""
    document = tomlkit.parse(text)
    _update(document, new)
    patched = re.sub(rf"(?m)\n?^[ \t]*\[{_EMPTIED}\].*\n?", "", document.as_string())
    return patched if patched.strip() else ""


def _update(table: Any, new: dict[str, Any]) -> None:
    for key in [key for key in table if key not in new]:
        if isinstance(table[key], Table):  # Deleting it would take the comments above the next table too.
            _update(table[key], {})
            table[key].display_name = _EMPTIED
        else:
            del table[key]
    for key, value in new.items():
        if isinstance(value, dict):
            if key not in table:
                table[key] = tomlkit.inline_table() if isinstance(table, InlineTable) else tomlkit.table()
            _update(table[key], value)
        elif table.get(key) != value:
            table[key] = value
