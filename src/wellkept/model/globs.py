"""Matching paths against globs one segment at a time, so that a pattern such as `**/*/**/*` cannot backtrack."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

_PARAMETER = r"\[\[?(\.\.\.)?([^\W\d]\w+(?:[-=]\w{2,})*)\]\]?(?:\.|\Z)"


def is_pattern(path: str) -> bool:
    """Whether a path holds `*`, `?` or brackets that may be a class of characters."""
    return "*" in path or "?" in path or any("[" in part and not _is_route(part) for part in path.split("/"))


def _matches(name: str, part: str) -> bool:
    """Whether a name matches one segment of a pattern. Brackets stand for themselves, and may also be a class."""
    if "[" not in part:
        return fnmatchcase(name, part)
    return fnmatchcase(name, part.replace("[", "[[]")) or (not _is_route(part) and fnmatchcase(name, part))


def _is_route(part: str) -> bool:
    """Whether a segment is a web framework's `[id]` or `[...slug]`. A class is short or in order, as `[abc]`."""
    if not (found := re.match(_PARAMETER, part)):
        return False
    name = found[2].lower()
    return bool(found[1]) or name == "id" or (len(name) > 2 and list(name) != sorted(name))


class Glob:
    """A path pattern in which `**` stands for any folders. A lone pattern, such as `*.py`, matches at any depth.

    A state is the set of places in the pattern that the segments so far can have led to.
    """

    def __init__(self, parts: list[str]) -> None:
        self._parts = ["**", *parts] if len(parts) == 1 and set("*?[") & set(parts[0]) else parts
        self.start = self._past_any_folders([0])

    def advance(self, state: set[int], name: str) -> set[int]:
        """Return the state after one more segment. It is empty once nothing further down can match."""
        waiting = [(at, self._parts[at]) for at in state if at < len(self._parts)]
        matched = [at if part == "**" else at + 1 for at, part in waiting if _matches(name, part)]
        return self._past_any_folders(matched)

    def is_match(self, state: set[int]) -> bool:
        return len(self._parts) in state

    def covers(self, segments: Iterable[str]) -> bool:
        """Whether a path matches, or lies in a folder that does."""
        state = self.start
        for name in segments:
            if not state or self.is_match(state):
                break
            state = self.advance(state, name)
        return self.is_match(state)

    def _past_any_folders(self, places: list[int]) -> set[int]:
        """Return these places, and the place after each `**` among them, since it may match no folder."""
        state = set(places)
        for at, part in enumerate(self._parts):
            if part == "**" and at in state:
                state.add(at + 1)
        return state
