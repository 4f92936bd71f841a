"""The operator's settings for how people and clients get in to a server."""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from wellkept.model import names
from wellkept.model.errors import Invalid, quoted
from wellkept.model.nouns import Role
from wellkept.model.sign_on import GroupRole, Rules
from wellkept.model.times import parse_span
from wellkept.system import outbound, settings

SIGN_ON_LASTS = "7d"

_GROUP_ROLE = re.compile(r"(?i)(.+?)\s*=\s*(reader|contributor|reviewer|owner)\s*:\s*(\S+)")


@dataclass(frozen=True, slots=True, kw_only=True)
class Provider:
    """An OpenID Connect provider, and this server as its client."""

    issuer: str
    client_id: str
    client_secret: str = field(repr=False)
    scopes: str
    groups_claim: str
    rules: Rules


@dataclass(frozen=True, slots=True, kw_only=True)
class Admission:
    provider: Provider | None = None
    passwords: bool = True
    client_documents: bool = True
    """Whether an OAuth client may be described by a document at its own address, which the server then fetches."""
    networks: Sequence[outbound.Network] = ()
    """Where, besides the public internet, such a document may be."""


def from_environment() -> Admission:
    """Return the settings, or raise `Invalid` if they are incomplete or would let nobody in."""
    provider, passwords = _provider(), _is_on("WELLKEPT_PASSWORDS")
    if not (provider or passwords):
        raise Invalid("WELLKEPT_PASSWORDS is off, so nobody could sign in. Set WELLKEPT_OIDC_ISSUER too.")
    documents = _is_on("WELLKEPT_OAUTH_CLIENT_DOCUMENTS")
    networks = settings.webhook_networks()
    return Admission(provider=provider, passwords=passwords, client_documents=documents, networks=networks)


def _provider() -> Provider | None:
    required = {it: _oidc(it) for it in ("ISSUER", "CLIENT_ID", "CLIENT_SECRET")}
    if not any(required.values()):
        return None
    if missing := [f"WELLKEPT_OIDC_{name}" for name, value in required.items() if not value]:
        raise Invalid(f"single sign-on also needs {' and '.join(missing)}.")
    issuer, client_id, client_secret = required.values()
    if not outbound.is_confidential(issuer) or "/.well-known/" in issuer:
        raise Invalid("WELLKEPT_OIDC_ISSUER is like https://login.example.com: with https, and without /.well-known/.")
    scopes = " ".join(dict.fromkeys(["openid", *(_oidc("SCOPES") or "email profile").replace(",", " ").split()]))
    return Provider(
        issuer=issuer,
        client_id=client_id,
        client_secret=client_secret,
        scopes=scopes,
        groups_claim=_oidc("GROUPS_CLAIM") or "groups",
        rules=_rules(),
    )


def _rules() -> Rules:
    domains = frozenset(it.lower().removeprefix("@") for it in _items("DOMAINS")) - {""}
    if not (domains or _items("GROUPS")):
        raise Invalid("say who may sign on, in WELLKEPT_OIDC_DOMAINS or WELLKEPT_OIDC_GROUPS. A * there is everyone.")
    if not (lasts := parse_span(_oidc("LASTS") or SIGN_ON_LASTS)):
        raise Invalid("WELLKEPT_OIDC_LASTS is a length of time, such as 12h or 7d.")
    roles = [_group_role(it) for it in _items("ROLES")]
    return Rules(domains=domains, groups=frozenset(_items("GROUPS")), roles=roles, lasts=lasts)


def _group_role(entry: str) -> GroupRole:
    parts = _GROUP_ROLE.fullmatch(entry)
    if not parts or names.is_own(space := names.space_name(parts[3])):
        raise Invalid(f"WELLKEPT_OIDC_ROLES has {quoted(entry)}. Write GROUP=ROLE:SPACE, as in staff=reader:acme.")
    return GroupRole(parts[1], Role[parts[2].upper()], space)


def _oidc(name: str) -> str:
    return os.environ.get(f"WELLKEPT_OIDC_{name}", "").strip()


def _items(name: str) -> list[str]:
    """Return a setting's entries, which commas or line ends separate. One that holds a comma is in double quotes."""
    return [
        it.strip() for row in csv.reader(_oidc(name).splitlines(), skipinitialspace=True) for it in row if it.strip()
    ]


def _is_on(name: str) -> bool:
    if (value := os.environ.get(name, "").strip().lower()) not in ("", "on", "off"):
        raise Invalid(f"{name} is either on or off.")
    return value != "off"
