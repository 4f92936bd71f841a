"""What operations on notes and runs return. The same fields reach Python, `--json` and REST, so they are public."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from wellkept.model.content import ChangeKind
from wellkept.model.nouns import State

T = TypeVar("T")


class Page(list[T]):
    """A list that may have been cut at its limit. If so, passing `next_cursor` as `cursor` gives what follows."""

    next_cursor: str | None

    def __init__(self, items: Iterable[T] = (), next_cursor: str | None = None) -> None:
        super().__init__(items)
        self.next_cursor = next_cursor


def paged(numbered: Iterable[tuple[int, T]], limit: int | None) -> Page[T]:
    """From up to one item more than the limit, each with the number that orders it."""
    found = list(numbered)
    more = limit is not None and len(found) > limit
    return Page((item for _, item in found[:limit]), str(found[:limit][-1][0]) if more else None)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A note without its body. Under `kv/`, `task` is the namespace of the runs that own its folder.

    It is `stale` when a check has found that a file which it cites has changed or gone.
    """

    id: str
    space: str
    path: str
    title: str
    description: str
    kind: str
    refs: tuple[str, ...]
    pinned: bool
    expires: datetime | None
    size: int
    revision: int
    author: str
    run: str
    updated_at: datetime
    inherited: bool
    task: str | None = None
    stale: bool = False


@dataclass(frozen=True, kw_only=True)
class Note(Entry):
    """One revision of a note, whole. A binary attachment has its bytes in `data` and an empty `body`."""

    body: str
    data: bytes | None
    state: State
    reviewer: str | None
    speaker: str
    time: datetime | None
    front_matter: str


@dataclass(frozen=True, kw_only=True)
class Hit(Entry):
    """A note that a search found, with the part of it that matched best."""

    score: float
    snippet: str
    explain: dict[str, float] | None = None
    """Each signal's share of the score, if that was asked for."""


class Hits(list[Hit]):
    """A search's hits, best first. `notice` says why `mode` is "keyword", or that some notes lack their vectors."""

    mode: Literal["hybrid", "keyword"]
    notice: str | None

    def __init__(
        self, hits: Iterable[Hit] = (), mode: Literal["hybrid", "keyword"] = "keyword", notice: str | None = None
    ) -> None:
        super().__init__(hits)
        self.mode = mode
        self.notice = notice


@dataclass(frozen=True, kw_only=True)
class Indexed:
    """How many passages were given their vectors, and how many lack them. With embeddings off, `model` is None."""

    model: str | None
    passages: int
    remaining: int


@dataclass(frozen=True, kw_only=True)
class Written:
    """What became of a write or of a decision on one.

    `similar` are live notes that it seems to repeat or contradict, `archived` names those that made room for it, and
    `replaces` is the one whose place it takes.
    """

    status: Literal["live", "pending", "quarantined", "unchanged", "rejected", "withdrawn"]
    change: ChangeKind | None
    id: str
    space: str
    path: str
    revision: int
    run: str
    flags: tuple[str, ...] = ()
    similar: tuple[Hit, ...] = ()
    archived: tuple[str, ...] = ()
    replaces: str | None = None
    refs: tuple[str, ...] = ()

    @property
    def confirm_command(self) -> str | None:
        """The shell command with which a reviewer accepts exactly this revision, if it is held."""
        verb = {"pending": "confirm", "quarantined": "promote"}.get(self.status)
        return verb and shlex.join(["wellkept", verb, f"{self.path}@{self.revision}", "--space", self.space])


@dataclass(frozen=True, kw_only=True)
class Version:
    """A revision as history shows it, with its diff from the one before."""

    id: str
    space: str
    path: str
    title: str
    revision: int
    state: State
    change: ChangeKind
    author: str
    run: str
    reviewer: str | None
    reason: str
    flags: tuple[str, ...]
    created_at: datetime
    diff: str
    replaces: tuple[str, ...] = ()
    replaced_by: str | None = None


@dataclass(frozen=True, kw_only=True)
class Proposal(Version):
    """A held revision. Its diff is what accepting it would do; an outdated one clashes with a later change."""

    body: str
    outdated: bool
    similar: tuple[Hit, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What became of one item among many. A refused one has the error's `code` and its message as `reason`."""

    space: str
    path: str
    status: Literal["live", "pending", "quarantined", "unchanged", "withdrawn", "deleted", "refused", "conflict"]
    code: str | None = None
    reason: str | None = None
    flags: tuple[str, ...] = ()
    archived: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Touch:
    """One note that a run changed or proposed to change."""

    space: str
    path: str
    revision: int
    state: State
    change: ChangeKind


@dataclass(frozen=True, kw_only=True)
class Exposure:
    """A run that was served one revision of a note, and the first changes that it made afterwards."""

    run: str
    principal: str
    launcher: str
    label: str
    space: str
    path: str
    revision: int
    served_at: datetime
    wrote: tuple[Touch, ...]


@dataclass(frozen=True, kw_only=True)
class Report:
    """The outcome of each item of an import, a log or an undo, and the run that did the work, if any did."""

    run: str | None
    items: tuple[Outcome, ...]
    exposure: tuple[Exposure, ...] = ()
    """For an undo: other runs that were served what it takes back."""

    @property
    def refused(self) -> tuple[Outcome, ...]:
        return tuple(item for item in self.items if item.status == "refused")


@dataclass(frozen=True, kw_only=True)
class Brief:
    """What a run starts with, how many notes did not fit, and how many proposals wait in its space."""

    text: str
    omitted: int
    pending: int
    oldest_pending: datetime | None


@dataclass(frozen=True, kw_only=True)
class Stale(Entry):
    """A note that may be out of date, and why. `ref` is the one whose file has changed or gone."""

    reason: Literal["changed", "vanished", "expired"]
    ref: str | None


@dataclass(frozen=True, kw_only=True)
class Checked:
    """What a check of so many `citations` found, and the run that marked it, if a mark changed."""

    items: tuple[Stale, ...]
    citations: int
    run: str | None


@dataclass(frozen=True, kw_only=True)
class Activity:
    """A run, with the latest of its `total` changes."""

    run: str
    principal: str
    launcher: str
    label: str
    started_at: datetime
    ended_at: datetime | None
    total: int
    changes: tuple[Touch, ...]


@dataclass(frozen=True, kw_only=True)
class Event:
    """A line of the audit trail. It names a note by id alone, since a path can repeat the note's first words."""

    seq: int
    at: datetime
    action: str
    principal: str
    run: str | None
    space: str
    note: str | None
    revision: int | None
    detail: str


@dataclass(frozen=True, kw_only=True)
class Changes:
    """Events in the order that they happened, and the number to go on from."""

    items: tuple[Event, ...]
    cursor: int


@dataclass(frozen=True, kw_only=True)
class Started:
    """A run that has just begun."""

    run: str


@dataclass(frozen=True, kw_only=True)
class Erased:
    """What an erasure removed, and what it could not reach."""

    id: str
    space: str
    revisions: int
    notice: str


@dataclass(frozen=True, kw_only=True)
class Exported:
    """Where an export went and what it holds. `notice` says what the caller's role kept out of it."""

    path: str
    notes: int
    pending: int
    notice: str | None


@dataclass(frozen=True, kw_only=True)
class PublicEntry:
    """A note of a published space."""

    path: str
    title: str
    description: str
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class PublicNote(PublicEntry):
    """The same, with its text."""

    body: str
