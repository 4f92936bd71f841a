"""Putting the remedy in an error, a report or a notice in its caller's terms: Python's, or the REST API's."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from string import Template
from typing import Any, Literal, TypeVar, cast
from urllib.parse import quote

from wellkept.api.equivalents import EQUIVALENTS
from wellkept.model import names, user_labels
from wellkept.model.errors import WellkeptError
from wellkept.model.results import Hits, Outcome, Report

T = TypeVar("T")

_NAME = r"[\w@~/](?:[\w@~/.-]*[\w@~/-])?"
_VARYING = {"space": _NAME, "name": _NAME, "value": r"\w+", "path": r"[^:]+?(?= --space |\Z)", "url": r"\S+"}
_QUOTED = r"""(?<!\w)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(?!\w)"""
_USER_SPACE = rf"{user_labels.SPACE}(?![\w:])"


@dataclass(frozen=True, slots=True)
class Remedies:
    """The wording for one call, made in a `space` and perhaps `for_user`. With no `terms`, it stays as it is.

    What a message quotes, or repeats of the call's own `arguments`, is never changed. As a context manager, this
    rewords the error that leaves the block.
    """

    terms: Literal["python", "rest"] | None
    space: str | None = None
    for_user: bool = False
    arguments: Iterable[object] = ()

    def __enter__(self) -> "Remedies":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, WellkeptError):
            self.in_error(error)

    def in_error(self, error: WellkeptError) -> WellkeptError:
        """Reword an error in place, so that it keeps its class and its traceback."""
        error.args = (self.in_text(error.message),)
        return error

    def in_result(self, result: T) -> T:
        """Return a result with its `notice`, or its items' reasons or remedies, reworded."""
        return result if self.terms is None else cast(T, self._in_result(result))

    def _in_result(self, result: Any) -> object:
        if isinstance(result, Report):
            items, skipped = (tuple(map(self._in_outcome, it)) for it in (result.items, result.skipped))
            return replace(result, items=items, skipped=skipped)
        if hasattr(result, "repaired"):  # It is `Verified`, whose module few commands have the time to import.
            return replace(result, items=tuple(replace(it, remedy=self.in_text(it.remedy)) for it in result.items))
        if not (notice := getattr(result, "notice", None)):
            return result
        if isinstance(result, Hits):
            return Hits(result, result.mode, self.in_text(notice), result.weak)
        return replace(result, notice=self.in_text(notice))

    def in_text(self, text: str, *also_given: str) -> str:
        """Return a message with each command and flag replaced by its equivalent, and no user named by a digest."""
        if self.terms is None or not any(sign in text for sign in ("wellkept ", " --", "`", "/~")):
            return text
        quoted = [it.span() for it in re.finditer(_QUOTED, text)]
        repeated = [span for it in (*_texts(self.arguments), *also_given) for span in _places(it, text)]
        changes: dict[tuple[int, int], str] = {}
        for pattern, template in _patterns(self.terms):
            for found in pattern.finditer(text):
                start, end = found.span()
                is_theirs = any(first <= start and end <= last for first, last in (*quoted, *repeated))
                if not is_theirs and all(end <= first or last <= start for first, last in changes):
                    changes[start, end] = template.substitute(self._values(found.groupdict()))
        for (start, end), words in sorted(changes.items(), reverse=True):
            text = text[:start] + words + text[end:]
        return text

    def _in_outcome(self, outcome: Outcome) -> Outcome:
        return replace(outcome, reason=self.in_text(outcome.reason, outcome.path)) if outcome.reason else outcome

    def _values(self, said: dict[str, str]) -> dict[str, str]:
        """Return what an equivalent may hold, given what varies in the words that it replaces."""
        space, for_user = self.space, self.for_user
        if "space" in said:
            for_user = names.is_user(said["space"])
            space = names.before_holder(said["space"]) if for_user else said["space"]
        is_here = "space" not in said or (space == self.space and not (for_user or self.for_user))
        memory = "memory" if is_here else f'store.space("{space}"){".user(id)" * for_user}'
        query = "&".join([*([f"space={quote(space, safe='/@')}"] if space else []), *["user=ID"] * for_user])
        in_url = {f"{key}_in_url": quote(value) for key, value in said.items()}
        return {**said, **in_url, "memory": memory, "query": query and f"?{query}"}


@cache
def _patterns(terms: str) -> list[tuple[re.Pattern[str], Template]]:
    """Return a pattern for the words of each equivalent that these terms have, with what to put in their place."""
    found = []
    for it in EQUIVALENTS:
        if words := getattr(it, terms):
            pattern = re.sub(r"\\\$(\w+)", lambda hole: f"(?P<{hole[1]}>{_VARYING[hole[1]]})", re.escape(it.said))
            found.append((rf"(?<![\w/.-]){pattern}(?![\w-])", words))
    found.append((_USER_SPACE, "a user's memory in $application"))
    return [(re.compile(pattern), Template(words)) for pattern, words in found]


def _texts(arguments: Iterable[object]) -> Iterator[str]:
    for it in arguments:
        yield from (each for each in (it if isinstance(it, list | tuple) else [it]) if isinstance(each, str))


def _places(part: str, text: str) -> Iterator[tuple[int, int]]:
    at = -1
    while part and (at := text.find(part, at + 1)) >= 0:
        yield at, at + len(part)
