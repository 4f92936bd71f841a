"""What operations on spaces, members, tokens and secrets return. These are public, like those in `results`."""

from datetime import datetime
from typing import Literal

from wellkept.model.policy import Policy, SpaceKind
from wellkept.model.records import Record

Purpose = Literal["api", "browser", "run", "sign-in", "invitation", "user"]


class SpaceInfo(Record):
    """A space, with its policy and the caller's `role` in it.

    `parent` is the nearest space above, if any. `notes` counts its live notes and `pending` the proposals that wait for
    review. `memory` says whether memory is on here, and `memory_set_in` names the space whose setting decides that.
    `etag` changes when the policy does.
    """

    name: str
    kind: SpaceKind
    parent: str | None
    role: str
    notes: int
    pending: int
    oldest_pending: datetime | None
    memory: bool
    memory_set_in: str | None
    policy: Policy
    etag: str = ""


class Member(Record):
    """A person or an agent, with their `role` and the `space` in which it was granted.

    `effective_role` is the highest that they have where the call was made, since roles from above hold there too.
    After a change, `notice` says what they still have, and which tokens and invitations ended with it. `etag` changes
    when the role does.
    """

    id: str
    name: str
    kind: Literal["person", "agent"]
    role: str
    space: str
    effective_role: str | None = None
    notice: str | None = None
    etag: str = ""


class Secret(Record):
    """A stored secret's name and space, and who set it last and when. Its value is never returned.

    When it has just been set, `found_in` has the notes that hold the value or once did, each as `space:path`, and
    `warning` is set if the value looks like an ordinary word. `etag` changes whenever it is set.
    """

    name: str
    space: str
    author: str
    updated_at: datetime
    found_in: tuple[str, ...] = ()
    warning: str | None = None
    etag: str = ""


class TokenInfo(Record):
    """A token, without its value.

    It acts as `principal`, in `spaces` and the spaces below them, with at most `role`. `purpose` says what it was
    issued for, and `expires` is None if it lasts until it is revoked. `maker` is who made it, if not its principal: it
    ends when they could no longer make it. `agent` is what a client that connected through OAuth acts as. One that came
    from single sign-on also ends at `renew_by`, unless its person signs on again before then.
    """

    id: str
    name: str
    principal: str
    purpose: Purpose
    spaces: tuple[str, ...]
    role: str
    created_at: datetime
    expires: datetime | None
    maker: str | None = None
    agent: str | None = None
    renew_by: datetime | None = None


class NewToken(TokenInfo):
    """A token that was just created. `token` is its value, which cannot be retrieved later."""

    token: str


class Invitation(Record):
    """An invitation for the person `name`, who opens `/join?code=…` in a browser or with `wellkept login`."""

    name: str
    code: str
    expires: datetime
    notice: str | None = None
    """As in `Member`."""


class LoginCode(Record):
    """The `code` that a person approves in their browser, and the `secret` that then collects their token."""

    code: str
    secret: str


class LoginAnswer(Record):
    """The value of the token for an approved code, or None while it waits."""

    token: str | None


class Identity(Record):
    """Who the caller is. `roles` has their role by space, and `token` is the id of the token in use, if any."""

    name: str
    kind: Literal["person", "agent"]
    roles: dict[str, str]
    token: str | None
    has_password: bool


class Removed(Record):
    """A person or an agent who was removed from the store, and how many of their personal notes were erased.

    `notice`, if set, says which tokens that they made for others ended.
    """

    name: str
    notes_erased: int
    notice: str | None = None


class User(Record):
    """One of an application's users, with how many live `notes` and `messages` they have. `space` holds those."""

    id: str
    space: str
    notes: int
    messages: int
    created_at: datetime


class Forgotten(Record):
    """How many live `notes` and `messages` were erased with a user. `notice` says which copies erasing cannot reach."""

    notes: int
    messages: int
    notice: str
