"""What operations on spaces, members, tokens and secrets return. These are public, as those in `results` are."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from wellkept.model.nouns import Purpose
from wellkept.model.policy import Policy, SpaceKind


@dataclass(frozen=True, kw_only=True)
class SpaceInfo:
    """A space as the caller sees it. `memory` is the switch's effective value, decided in `memory_set_in`."""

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


@dataclass(frozen=True, kw_only=True)
class Member:
    """A principal's role, and the space in which it was granted."""

    id: str
    name: str
    kind: Literal["person", "agent"]
    role: str
    space: str


@dataclass(frozen=True, kw_only=True)
class Secret:
    """That a secret exists. Its value is never shown."""

    name: str
    space: str
    author: str
    updated_at: datetime


@dataclass(frozen=True, kw_only=True)
class TokenInfo:
    """That a token exists, and how far it reaches."""

    id: str
    name: str
    principal: str
    purpose: Purpose
    spaces: tuple[str, ...]
    role: str
    created_at: datetime
    expires: datetime | None


@dataclass(frozen=True, kw_only=True)
class NewToken(TokenInfo):
    """A token with its value, which is shown this once."""

    token: str


@dataclass(frozen=True, kw_only=True)
class Invitation:
    """The person follows `/join?code=…` on the server, in a browser or with `wellkept login`."""

    name: str
    code: str
    expires: datetime


@dataclass(frozen=True, kw_only=True)
class Identity:
    """Who a caller is, their role in each space where they have one, and the id of the token in use."""

    name: str
    kind: Literal["person", "agent"]
    roles: dict[str, str]
    token: str | None
    has_password: bool


@dataclass(frozen=True, kw_only=True)
class Removed:
    """A principal who has left the store, and how many personal notes went with them."""

    name: str
    notes_erased: int
