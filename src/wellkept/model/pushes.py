"""What a push sends to a server, and what it is told. The server takes all that is sent as a claim."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from datetime import datetime
from typing import Annotated

from msgspec import Meta

from wellkept.model.content import Draft
from wellkept.model.nouns import State
from wellkept.model.policy import MB, Policy, Setting, SpaceKind
from wellkept.model.records import Record
from wellkept.model.results import Outcome

MAX_REVISIONS = 100
MAX_BYTES = 32 * MB
"""What one request may hold, with each revision's text counted whole."""
MAX_IDS = 1000
HELD = ("pending", "quarantined")
ERASED = "it has been erased on the server, and is not brought back."
LEFT_OUT = " left out: "
_MAX_NAMED = 10

Id = Annotated[str, Meta(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$", max_length=36)]
Name = Annotated[str, Meta(max_length=255)]
Number = Annotated[int, Meta(ge=1, le=10_000_000)]
Length = Annotated[int, Meta(ge=0, le=MAX_BYTES)]
Time = Annotated[datetime, Meta(tz=True)]


class Destination(Record):
    """The `space` that a push is to, or else the space that an `agent` or a `user` has within it.

    A space that is missing is made as this `kind`, with these `settings`.
    """

    space: Name
    kind: SpaceKind = "project"
    settings: Mapping[str, Setting] = field(default_factory=dict)
    agent: Name | None = None
    user: Name | None = None


class Author(Record):
    """A name in the pusher's store. It is `launched` if it is that of an agent which the pusher launched."""

    name: Name
    launched: bool = False


class PushedRun(Record):
    """A run as the pusher's store has it."""

    id: Id
    label: str
    started_at: Time
    ended_at: Time | None = None
    namespace: str | None = None
    untrusted: bool = False
    author: Author


class PushedRevision(Record):
    """A revision as the pusher's store has it. It has `live_at` if it was ever live there.

    Its text is the draft's body, between the `head` and the `tail` bytes of the text that was sent before it.
    """

    number: Number
    state: State
    draft: Draft
    author: Author
    run: Id
    created_at: Time
    live_at: Time | None = None
    head: Length = 0
    tail: Length = 0
    deleted: bool = False
    untrusted: bool = False
    imported: bool = False
    base: Number | None = None
    supersedes: Number | None = None
    link: Id | None = None
    reviewer: Name | None = None
    review_run: Id | None = None
    reason: Annotated[str, Meta(max_length=1000, pattern=r"^[^\x00]*$")] = ""

    @property
    def was_live(self) -> bool:
        return self.state == "live" or (self.state == "replaced" and self.live_at is not None)

    @property
    def size(self) -> int:
        return self.head + len(self.draft.body) + self.tail


class PushedNote(Record):
    """Some of a note's revisions: those that were live, in that order, and then the others by number."""

    id: Id
    revisions: Annotated[list[PushedRevision], Meta(min_length=1, max_length=MAX_REVISIONS)]

    @property
    def path(self) -> str:
        """Where these revisions leave it."""
        return next((it for it in reversed(self.revisions) if it.was_live), self.revisions[-1]).draft.path


class Receipt(Record):
    """How much of a note has been pushed, in the terms of the pusher's store.

    `tip` is the last revision to have been live there, and `digest` that of its text. `drafts` are those that never
    were, of which some were still `waiting`. `last` is the note's highest number on the server after that push.
    """

    tip: int = 0
    digest: str = ""
    drafts: frozenset[int] = frozenset()
    waiting: frozenset[int] = frozenset()
    last: int = 0


class Standing(Record):
    """A destination's name on the server, its `receipts` by note, and which of those notes have been `erased` since.

    It has no `policy` if it has yet to be made, or is an agent's.
    """

    space: str
    policy: Policy | None
    receipts: dict[str, Receipt]
    erased: list[str]


class Tally(Record):
    """Counts of what a space has caps for: live knowledge `notes`, and one pusher's `proposals`."""

    notes: int = 0
    proposals: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(notes=self.notes + other.notes, proposals=self.proposals + other.proposals)

    def __sub__(self, other: "Tally") -> "Tally":
        return Tally(notes=self.notes - other.notes, proposals=self.proposals - other.proposals)


class Arrived(Record):
    """What became of some pushed notes, and what that `added` to their space."""

    items: tuple[Outcome, ...]
    added: Tally


def left_out(numbers: Sequence[int], reason: str | None) -> str:
    """Return a reason, after the revisions that a push has left out of a note for it."""
    if len(numbers) > _MAX_NAMED:
        return f"{len(numbers)} revisions from {min(numbers)} to {max(numbers)}{LEFT_OUT}{reason}"
    return f"revision{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}{LEFT_OUT}{reason}"
