"""Single sign-on: what a provider says of a person, and what the operator's rules make of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from wellkept.model.nouns import Role

ANY = "*"
"""As a domain or a group, everyone whom the provider signs in."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Claims:
    """A person who has just signed in at the provider. Only `issuer` and `subject` say who they are."""

    issuer: str
    subject: str
    email: str
    """Empty unless the provider has verified it."""
    domain: str
    """In lower case. Empty unless the provider vouches for it."""
    name: str
    """What to name a newcomer after."""
    groups: frozenset[str]


class GroupRole(NamedTuple):
    group: str
    role: Role
    space: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules:
    """Who may sign on, with which roles, and for how long."""

    domains: frozenset[str]
    groups: frozenset[str]
    roles: Sequence[GroupRole]
    lasts: timedelta

    def admits(self, claims: Claims) -> bool:
        return bool(self.domains & {claims.domain, ANY} or self.groups & {*claims.groups, ANY})

    def roles_of(self, claims: Claims) -> list[GroupRole]:
        """Return the roles that a person's groups give them, lowest first."""
        return sorted((it for it in self.roles if it.group in (*claims.groups, ANY)), key=lambda it: it.role)


@dataclass(frozen=True, slots=True)
class SignOn:
    """The stored link from an issuer and a subject to a `principal`. Tokens that came from it end when it `expires`."""

    id: int
    principal: str
    issuer: str
    email: str
    renewed_at: datetime
    expires: datetime
    barred: bool
    """Its person was removed from the whole store, and stays out until an owner brings them back."""
