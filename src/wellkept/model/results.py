"""What operations on notes and runs return. The same fields reach Python, `--json` and REST, so they are public."""

import shlex
from collections.abc import Iterable
from dataclasses import field
from datetime import datetime
from typing import Any, Literal, TypeVar

from wellkept.model.content import ChangeKind
from wellkept.model.nouns import State
from wellkept.model.records import Record

T = TypeVar("T")


class Page(list[T]):
    """A list that may have been cut at its limit. Pass `next_cursor` as `cursor` for more; it is None at the end."""

    next_cursor: str | None

    def __init__(self, items: Iterable[T] = (), next_cursor: str | None = None) -> None:
        super().__init__(items)
        self.next_cursor = next_cursor


def paged(numbered: Iterable[tuple[int, T]], limit: int | None) -> Page[T]:
    """Return a page of `limit` items. Pass up to `limit + 1`, each after the number that serves as its cursor."""
    found = list(numbered)
    kept = found[:limit]
    return Page((item for _, item in kept), str(kept[-1][0]) if len(found) > len(kept) else None)


class Clash(Record):
    """A live note that seems to disagree with another, with its whole `text`. It is `newer` if it was stated later."""

    id: str
    space: str
    path: str
    handle: str
    title: str
    text: str
    stated_at: datetime
    newer: bool
    revision: int = 0


class Entry(Record):
    """A note without its body.

    `id` stays the same when the note moves, and `size` is the body's, in bytes. `author`, `run` and `updated_at` are
    those of the revision numbered `revision`. An `inherited` note is from a space above, and is read-only here. Under
    `kv/`, `task` is the namespace of the runs that own its folder. It is `stale` when a check has found that a file
    which it cites has changed or gone.

    `stated_at` is the date to show: a message's own time, or when the text was last written or reaffirmed. `handle` is
    the name to show: the path or, if that repeats words which the note no longer says, the start of the id. An older
    server sends neither. `clashes` are the notes in view that seem to disagree with it, newest first. `metadata`
    is the JSON object that it was written with.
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
    stated_at: datetime | None = None
    handle: str = ""
    clashes: tuple[Clash, ...] = ()
    metadata: dict[str, Any] = field(default_factory=dict, hash=False)


class Note(Entry):
    """One revision of a note, with its text in `body`.

    A binary attachment has its bytes in `data` and an empty `body`. `state` says whether the revision is live, and
    `reviewer` who decided on it, if anyone did. `speaker` and `time` say who sent a logged message and when.
    `front_matter` keeps a Markdown file's other fields. `brought_by` is as in `Version`.
    """

    body: str
    data: bytes | None
    state: State
    reviewer: str | None
    speaker: str
    time: datetime | None
    front_matter: str
    brought_by: str | None = None


class Hit(Entry):
    """A note that a search found. A higher `score` is a better match, and `snippet` is the part that matched best."""

    score: float
    snippet: str
    explain: dict[str, float] | None = None
    """Each signal's share of the score, if that was asked for."""
    conversation: str | None = None
    """The id of the past conversation that it is a message of, if it is not a note."""


class Hits(list[Hit]):
    """A search's hits, best first.

    `mode` is "hybrid" for a search by keyword and by meaning. `notice`, if set, says why the search was by keyword
    only, or that some notes have no embeddings yet. They are `weak` if even the best is a poor match.
    """

    mode: Literal["hybrid", "keyword"]
    notice: str | None
    weak: bool = False

    def __init__(
        self,
        hits: Iterable[Hit] = (),
        mode: Literal["hybrid", "keyword"] = "keyword",
        notice: str | None = None,
        weak: bool = False,
    ) -> None:
        super().__init__(hits)
        self.mode = mode
        self.notice = notice
        self.weak = weak


class Recalled(Record):
    """The notes that bear on a prompt, and the `text` that an agent is given, which is empty if there are none.

    `mode` and `notice` are as in `Hits`.
    """

    items: tuple[Hit, ...]
    text: str
    mode: Literal["hybrid", "keyword"]
    notice: str | None


class Context(Record):
    """A block of `text` for a model's prompt, which is empty if there is nothing to tell, and the `items` in it.

    `tokens` is its size as it was counted against the budget, and `omitted` is how many notes and messages were chosen
    but did not fit. A standing fact has a score of 0 unless it matched. `mode` and `notice` are as in `Hits`.
    """

    text: str
    items: tuple[Hit, ...]
    tokens: int
    omitted: int
    mode: Literal["hybrid", "keyword"]
    notice: str | None


class Indexed(Record):
    """How many `passages` were just embedded, and how many are `remaining`. `model` is None if embeddings are off."""

    model: str | None
    passages: int
    remaining: int


class Written(Record):
    """The result of a write, or of a decision on a held one.

    `status` says whether the revision went live, is held as "pending" or "quarantined", or was turned down or taken
    back. `change` is None when the status is "unchanged". `flags` are warnings, such as "shrunk". `similar` are live
    notes that it seems to repeat or contradict. `archived` has the paths of notes that were archived to make room for
    it, and `replaces` the path of the note whose place it takes. `handle` and `clashes` are as in `Entry`.
    `supersedes` is the revision of your own earlier proposal, if this write ended it.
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
    handle: str = ""
    clashes: tuple[Clash, ...] = ()
    supersedes: int | None = None

    @property
    def confirm_command(self) -> str | None:
        """The shell command with which a reviewer accepts exactly this revision, or None if it is not held."""
        verb = {"pending": "confirm", "quarantined": "promote"}.get(self.status)
        exact = f"{self.handle or self.path}@{self.revision}"
        return verb and shlex.join(["wellkept", verb, exact, "--space", self.space])


class Version(Record):
    """One revision in a note's history.

    `id` is the note's, and `diff` is a unified diff from the revision before. `reviewer` is whoever decided on it, if
    anyone did, and `reason` may say why. `flags` are warnings, such as "shrunk". `replaces` has the paths of the notes
    whose place it took. For a deletion, `replaced_by` is the path of the note that took its place, if one did.
    `token_maker` is set if the author's token was made by someone else, who could have used it too.

    `brought_by` is whoever pushed it from another store, and answers for it. Its time is their word, as are
    `claimed_author` and `claimed_reviewer`, the names that it had there.
    """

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
    token_maker: str | None = None
    brought_by: str | None = None
    claimed_author: str | None = None
    claimed_reviewer: str | None = None


class Proposal(Version):
    """A revision that is held for review or in quarantine. `launcher` started the run that its author made it in.

    `diff` is what accepting it would do, and `body` the text that would go live, with later changes to the note merged
    in. `meanwhile` is a diff of those. It is `outdated` if it clashes with one, and `body` then has the author's words
    in that place. `similar` are the live notes that it replaces, or seems to repeat or contradict. `etag` changes when
    its note does, or one that it replaces.
    """

    body: str
    outdated: bool
    similar: tuple[Hit, ...] = ()
    launcher: str = ""
    meanwhile: str = ""
    archives: tuple[str, ...] = ()
    """In a space at its cap, the notes untouched longest, which accepting it now would archive."""
    etag: str = ""


class Outcome(Record):
    """The result for one note in a `Report`.

    A "refused" item has the error's `code`, and its message as `reason`. A "conflict" says in `reason` what is in the
    way. `flags` and `archived` are as in `Written`, and an import or a log adds "masked". Only the items of
    `Report.skipped` are "skipped".
    """

    space: str
    path: str
    status: Literal[
        "live", "pending", "quarantined", "unchanged", "withdrawn", "deleted", "refused", "conflict", "skipped"
    ]
    code: str | None = None
    reason: str | None = None
    flags: tuple[str, ...] = ()
    archived: tuple[str, ...] = ()


class Touch(Record):
    """A revision that a run wrote or proposed: which note, what kind of `change`, and its `state` now."""

    space: str
    path: str
    revision: int
    state: State
    change: ChangeKind


class Exposure(Record):
    """A run that was served one revision of a note, and in `wrote` the first changes that it made afterwards.

    The run acted as `principal` and was started by `launcher`. `space`, `path` and `revision` say what it was served.
    """

    run: str
    principal: str
    launcher: str
    label: str
    space: str
    path: str
    revision: int
    served_at: datetime
    wrote: tuple[Touch, ...]


class Report(Record):
    """The result of an import, a log, an undo or a tidy. `run` is the id of the run that did it, if there was one."""

    run: str | None
    items: tuple[Outcome, ...]
    exposure: tuple[Exposure, ...] = ()
    """For an undo: other runs that were served what it takes back."""
    skipped: tuple[Outcome, ...] = ()
    """The files, parts of files or messages that an import or a log did not take for notes, each with its `reason`."""
    etag: str = ""
    """For an undo: give a dry run's as `if_match`, so that no more and no less is undone."""

    @property
    def refused(self) -> tuple[Outcome, ...]:
        """The items whose status is "refused"."""
        return tuple(item for item in self.items if item.status == "refused")


class Brief(Record):
    """The `text` that a run starts with.

    `omitted` counts the notes that were left out. `pending` counts the proposals that wait in the space, the oldest
    since `oldest_pending`.
    """

    text: str
    omitted: int
    pending: int
    oldest_pending: datetime | None


class Stale(Entry):
    """A note that may be out of date. `ref` is the ref whose file changed or vanished, or None for an expired note.

    If the file has vanished because it was renamed, `new_ref` is the ref that cites it now.
    """

    reason: Literal["changed", "vanished", "expired"]
    ref: str | None
    new_ref: str | None = None


class Checked(Record):
    """The stale notes that a check of so many `citations` found. `run` is None unless a note's stale mark changed."""

    items: tuple[Stale, ...]
    citations: int
    run: str | None


class Activity(Record):
    """A run, with the latest of its `total` changes. It acted as `principal` and was started by `launcher`.

    `brought_by` and `claimed_author` are as in `Version`.
    """

    run: str
    principal: str
    launcher: str
    label: str
    started_at: datetime
    ended_at: datetime | None
    total: int
    changes: tuple[Touch, ...]
    brought_by: str | None = None
    claimed_author: str | None = None


class Event(Record):
    """An entry in the audit trail: `principal` did `action` in `space`. `seq` numbers events in commit order.

    `note` is a note's id, never its path, which could repeat its first words. `detail` is short text that depends on
    the action, such as a secret's name. `token_maker` is set if it was done with a token that someone else made.
    """

    seq: int
    at: datetime
    action: str
    principal: str
    run: str | None
    space: str
    note: str | None
    revision: int | None
    detail: str
    token_maker: str | None = None


class Changes(Record):
    """Events in the order that they happened. Pass `cursor` as the next call's `after`."""

    items: tuple[Event, ...]
    cursor: int


class Started(Record):
    """The id of a run that has just begun."""

    run: str


class Erased(Record):
    """The id of an erased note, and how many `revisions` went. `notice` says which copies erasing cannot reach."""

    id: str
    space: str
    revisions: int
    notice: str


class Exported(Record):
    """An export's `path`, and how many live `notes` and `pending` proposals it holds.

    `notice`, if set, says what the caller's role kept out of it.
    """

    path: str
    notes: int
    pending: int
    notice: str | None


class PublicEntry(Record):
    """A note of a published space, without its text."""

    path: str
    title: str
    description: str
    updated_at: datetime


class PublicNote(PublicEntry):
    """A note of a published space, with its text in `body`."""

    body: str
