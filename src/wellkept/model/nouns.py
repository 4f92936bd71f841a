"""The stored records. Each `id` is the store's own row number; callers only ever see a `uuid` or a name."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Literal, NamedTuple

from wellkept.model.content import Content
from wellkept.model.names import ROOT
from wellkept.model.policy import Policy, SpaceKind
from wellkept.model.times import now

UNSAVED = 0
"""The id of a record that is not stored yet, such as a space or an agent that its first write will create."""

State = Literal["live", "pending", "quarantined", "rejected", "withdrawn", "replaced"]
Purpose = Literal["api", "browser", "run", "sign-in", "invitation", "user", "connection", "access"]


class Role(IntEnum):
    """What a principal may do in a space. Each role includes those below it."""

    NONE = 0
    HEIR = 1
    """Never granted: comes from a grant further down, and reads live notes only."""
    READER = 2
    CONTRIBUTOR = 3
    REVIEWER = 4
    OWNER = 5

    def __str__(self) -> str:
        return self.name.lower()


@dataclass(frozen=True, slots=True)
class Principal:
    """A person or an agent. An agent that is not `registered` borrows the grants of whoever launches it."""

    id: int
    uuid: str
    name: str
    is_agent: bool
    registered: bool
    removed: bool = False
    """Their last role was taken away, so their name is free for someone new."""
    independent: bool = False
    """An agent that has had a token, or has worked with no person launching it. Naming it does not open its memory."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Token:
    """A credential for a server. It has its principal's rights, in `spaces` and below them, up to `role`."""

    id: int = UNSAVED
    uuid: str = ""
    purpose: Purpose
    name: str = ""
    principal: str
    run: str | None = None
    spaces: tuple[str, ...] = (ROOT,)
    role: Role = Role.OWNER
    personal: bool = True
    """False for one that someone else made, which must not open its principal's personal space."""
    created_at: datetime = field(default_factory=now)
    expires: datetime | None = None
    maker: str | None = None
    """Who made it, unless that is its own principal."""
    agent: str | None = None
    """The agent that it always acts as, launched by its principal, if a client got it through OAuth."""
    sign_on: int | None = None
    """The row of the single sign-on that it came from. It works only while that is current."""

    @property
    def user_space(self) -> str | None:
        """The space of the one user whom it reaches, if an application made it for one."""
        return self.spaces[0] if self.purpose == "user" else None

    @property
    def is_unlimited(self) -> bool:
        """Whether it has all of its principal's rights for good. A browser session's expiry is not counted."""
        lasting = self.run is None and (self.expires is None or self.purpose == "browser")
        return lasting and self.personal and self.spaces == (ROOT,) and self.role == Role.OWNER


class Origin(NamedTuple):
    """A run, by its UUID, with the names of who it acts as and who started it."""

    run: str
    principal: str
    launcher: str


@dataclass(frozen=True, slots=True)
class Space:
    id: int
    name: str
    kind: SpaceKind
    policy: Policy
    origin: Origin | None = None
    """The run whose own conversation this is."""


@dataclass(frozen=True, slots=True)
class Run:
    """A unit of work that can be undone as a whole. It acts as `principal`, and was started by `launcher`."""

    id: int
    uuid: str
    principal: str
    launcher: str
    space: str
    label: str
    namespace: str | None
    untrusted: bool
    attached: tuple[str, ...]
    started_at: datetime
    ended_at: datetime | None
    brought_by: str | None = None
    """Its launcher, if they pushed it from another store."""
    claimed_author: str | None = None


@dataclass(frozen=True, slots=True)
class NoteRecord:
    """A note's identity across its revisions. `key` is its path, folded by `paths.fold`."""

    id: int
    uuid: str
    space_id: int
    key: str
    current: int | None
    """The number of the revision that was published last, which may be a tombstone."""
    live: bool


@dataclass(frozen=True, slots=True)
class Revision:
    """One stored version of a note. `note` and `run` are UUIDs, and `number` counts within the note."""

    id: int
    note_id: int
    note: str
    space: str
    number: int
    state: State
    base: int | None
    """The published revision that this one was made from or, once it is published itself, came after."""
    published: int | None
    """The event that put it live, if one ever did."""
    untrusted: bool
    flags: tuple[str, ...]
    author: str
    launcher: str
    run_id: int
    run: str
    reviewer: str | None
    review_run_id: int | None
    reason: str
    created_at: datetime
    stated_at: datetime
    """When its text was last said. A move or an undo makes a revision, but says nothing anew."""
    link: str | None
    """The id of the note that this one replaces or, for a tombstone, is replaced by."""
    first_title: str | None
    """The title of the note's first revision, from which its path may have been made. None for that revision."""
    token_maker: str | None
    """Who made the token that it was written with, if that was not the author."""
    imported: bool
    """Whether an import brought its text, or found it already there."""
    brought_by: str | None
    """Who pushed it from another store. The names that it had there, where they differ, are only their claims."""
    claimed_author: str | None
    claimed_reviewer: str | None
    content: Content
