"""A space's policy. A kind of space is only a preset of it."""

import csv
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from wellkept.model.errors import Invalid, quoted

KB = 1024
MB = 1024 * KB
MAX_TEXT = MB
MAX_FILE = 25 * MB
MAX_REQUEST = 40 * MB
"""Room for the largest attachment in base64."""
MAX_RULES = 200
MAX_RULE_LENGTH = 500
MIN_BUDGET = 600
CONVERSATION_DAYS = 90

SpaceKind = Literal["project", "workspace", "resource", "conversation", "agent", "personal", "user"]
ONE_PERSON = ("personal", "user")
"""The kinds of space that are about one person."""
MOVABLE = ("project", "workspace", "resource")
"""The kinds of space that can be moved. The others go with the space that they are in."""
Setting = str | int | bool | Sequence[str] | None


@dataclass(frozen=True, slots=True)
class Policy:
    """A space's settings, which `Memory.configure` and `wellkept space set` change.

    With `review`, a contributor's writes to `review_sections` wait for a reviewer, up to `max_pending` for each author.
    `max_size` and `max_notes` limit knowledge notes, and `when_full` is "refuse" or "archive". `inherit` lets the
    spaces below read this one, and `public` publishes it. `memory` switches memory on or off, and None follows the
    space above. `keywords` and `patterns` are the space's own guard rules, and `brief_budget` is in bytes. `capture` is
    "save" or "suggest": what to do with the facts that `capture_model` finds every `capture_every` turns. A run's own
    conversation space below this one is pruned once it has gone unused for `conversation_days`: 0 means never, and None
    follows the space above, or else means 90. Messages here and below, users' included, are erased once they are
    `message_days` old: 0 means never, and None follows the space above, or else means never.
    """

    review: bool = False
    review_sections: tuple[str, ...] = ("knowledge", "soul")
    max_size: str = "64KB"
    max_notes: int | None = None
    when_full: str = "refuse"
    inherit: bool = False
    memory: bool | None = None
    keywords: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()
    brief_budget: int = 8000
    public: bool = False
    max_pending: int | None = 200
    capture: str = "save"
    capture_every: int = 5
    capture_model: str | None = "claude-haiku-5-5"
    conversation_days: int | None = None
    message_days: int | None = None


PRESETS: Mapping[SpaceKind, Policy] = {
    "project": Policy(inherit=True),
    "workspace": Policy(review=True, max_size="8KB", max_notes=100, when_full="archive", inherit=True),
    "resource": Policy(review=True, max_size="500chars", max_notes=100),
    "conversation": Policy(),
    "agent": Policy(),
    "personal": Policy(max_size="500chars", max_notes=100),
    "user": Policy(),
}


def with_settings(policy: Policy, settings: Mapping[str, Setting]) -> Policy:
    """Return `policy` with settings applied, given as values or as the text of `space set`, or raise `Invalid`."""
    values = {}
    for given, value in settings.items():
        key = given.strip().lower().replace("-", "_")
        if key not in _SETTINGS:
            raise Invalid(f"{quoted(given)} is not a setting. The settings are {', '.join(_SETTINGS)}.")
        parse, expected = _SETTINGS[key]
        try:
            values[key] = parse(value)
        except (ValueError, KeyError, TypeError, OverflowError, csv.Error):
            raise Invalid(f"{key} takes {expected}.") from None
    return replace(policy, **values)


def message_days(nearest_first: Iterable[Policy]) -> int:
    """Return how many days a space's messages last, or 0 for no limit, given its policy and those above."""
    return next((it.message_days for it in nearest_first if it.message_days is not None), 0)


def size_limit(max_size: str) -> tuple[int, Literal["bytes", "characters"]]:
    """Return the number and the unit in a size such as `8KB` or `500chars`, or raise `ValueError`."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(b|bytes|kb|mb|chars|characters)?", max_size.strip().lower())
    if not found:
        raise ValueError(max_size)
    unit = found[2] or "b"
    return int(float(found[1]) * {"kb": KB, "mb": MB}.get(unit, 1)), "characters" if unit[0] == "c" else "bytes"


def describe_size(size: int) -> str:
    """Return a number of bytes as text for a message, such as `9.1 KB`."""
    unit, name = (MB, "MB") if size >= MB else (KB, "KB")
    return f"{size} bytes" if size < KB else f"{round(size / unit, 1):g} {name}"


def _lowered(value: Setting) -> str:
    return str(value).strip().lower()


def _switch(value: Setting) -> bool:
    return {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}[_lowered(value)]


def _integer(value: Setting, least: int, most: int) -> int:
    if not least <= (number := int(_lowered(value))) <= most:
        raise ValueError(value)
    return number


def _limit(value: Setting) -> int | None:
    return None if _lowered(value) == "none" else _integer(value, 1, 10**9)


def _days(value: Setting) -> int | None:
    words = {"inherit": None, "none": None, "never": 0}
    return words[_lowered(value)] if _lowered(value) in words else _integer(value, 0, 36_500)


def _size(value: Setting) -> str:
    _integer(size_limit(str(value))[0], 1, MAX_TEXT)
    return str(value).strip()


def _model(value: Setting) -> str | None:
    if not re.fullmatch(r"none|claude-[a-z0-9.-]{1,40}", name := _lowered(value)):
        raise ValueError(value)
    return None if name == "none" else name


def _distinct_strings(value: Any) -> tuple[str, ...]:
    rules = tuple(dict.fromkeys(filter(None, [value] if isinstance(value, str) else value)))
    if len(rules) > MAX_RULES or any(len(rule) > MAX_RULE_LENGTH for rule in rules):
        raise ValueError(value)
    return rules


def _comma_list(value: Setting) -> tuple[str, ...]:
    """Parse a list, whose items stay whole, or text with commas between them and quotes around any that holds one."""
    words: Any = value
    if isinstance(value, str):
        words = [word for row in csv.reader(value.splitlines(), skipinitialspace=True, strict=True) for word in row]
    return _distinct_strings([word.strip() for word in words])


def _sections(value: Setting) -> tuple[str, ...]:
    """Parse a list of sections to review, which always gains `knowledge` and `soul`."""
    sections = tuple(word.lower().rstrip("/") for it in _comma_list(value) for word in _comma_list(it))
    if not set(sections) <= {"knowledge", "soul", "kv", "chat", "files"}:
        raise ValueError(value)
    return tuple(dict.fromkeys(("knowledge", "soul", *sections)))


# Each setting's parser, and what it takes in the words of an error message.
_SETTINGS: Mapping[str, tuple[Callable[[Setting], Any], str]] = {
    "review": (_switch, "on or off"),
    "review_sections": (_sections, "any of kv, chat and files, with commas between"),
    "max_size": (_size, "a size of up to 1MB, such as 8KB or 500chars"),
    "max_notes": (_limit, "a number, or none"),
    "max_pending": (_limit, "a number, or none"),
    "when_full": (lambda value: {"archive": "archive", "refuse": "refuse"}[_lowered(value)], "archive or refuse"),
    "inherit": (_switch, "on or off"),
    "public": (_switch, "on or off"),
    "memory": (lambda value: None if _lowered(value) in ("inherit", "none") else _switch(value), "on, off or inherit"),
    "keywords": (
        _comma_list,
        f"up to {MAX_RULES} words of up to {MAX_RULE_LENGTH} characters, with commas between and any quotes closed",
    ),
    "patterns": (_distinct_strings, f"up to {MAX_RULES} regular expressions of up to {MAX_RULE_LENGTH} characters"),
    "capture": (lambda value: {"save": "save", "suggest": "suggest"}[_lowered(value)], "save or suggest"),
    "capture_every": (lambda value: _integer(value, 0, 1000), "a number of turns up to 1000, or 0 for no capture"),
    "capture_model": (_model, "the name of a Claude model, such as claude-haiku-5-5, or none"),
    "conversation_days": (_days, "a number of days up to 36500, never or inherit"),
    "message_days": (_days, "a number of days up to 36500, never or inherit"),
    "brief_budget": (lambda value: _integer(value, MIN_BUDGET, MB), f"a number of bytes from {MIN_BUDGET} to {MB}"),
}
