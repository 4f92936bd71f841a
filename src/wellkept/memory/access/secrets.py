"""Secrets: values that a run's command may be given, and that no note may hold."""

import re
from collections.abc import Sequence

from wellkept.guards.credentials import MASK, mask_credentials
from wellkept.guards.screen import refuse_credentials
from wellkept.memory.core import Session, reads, writes
from wellkept.model import names
from wellkept.model.administration import Secret
from wellkept.model.content import Content
from wellkept.model.errors import CredentialRefused, Invalid, NotFound, Unavailable
from wellkept.model.nouns import Role, Space
from wellkept.store import secrets

SHORTEST, LONGEST = 6, 32 * 1024

_NAME = re.compile(r"(?!WELLKEPT_)[A-Za-z_][A-Za-z0-9_]{0,63}")


@writes("set_secret", "name value", route="PUT /secrets/{name}", confidential=True)
def set_secret(session: Session, name: str, value: str) -> Secret:
    """Keep a value, encrypted, for runs in this space and below it. It is never shown again. For owners only."""
    session.actor.require(Role.OWNER, session.home, "set secrets")
    refuse_credentials("secret's name", _check_name(name))
    if not SHORTEST <= len(value.strip()) <= len(value) <= LONGEST or "\0" in value:
        raise Invalid(
            f"a secret is text of {SHORTEST} to {LONGEST} characters. A shorter one would turn up in ordinary notes."
        )
    space = session.save(session.home)
    if secrets.all_sealed(session.db, names.own_space(session.actor.launcher.name)) and not session.secret_values:
        raise _wrong_key(session)
    secrets.put(session.db, space, name, session.vault.seal(value), session.actor.principal)
    session.record("secret.set", space, detail=name)
    return _own(session, name)


@reads("list_secrets", route="GET /secrets")
def list_secrets(session: Session) -> list[Secret]:
    """List this space's secrets and, unless it is personal, those above it, without values. For owners only."""
    session.actor.require(Role.OWNER, session.home, "list secrets")
    own = session.home.kind == "personal"  # Everyone owns one, which gives no standing in the store above it.
    return secrets.described(session.db, [session.home.name] if own else names.lineage(session.home.name))


@writes("delete_secret", "name", route="DELETE /secrets/{name}")
def delete_secret(session: Session, name: str) -> Secret:
    """Remove a secret of this space. For owners only."""
    session.actor.require(Role.OWNER, session.home, "delete secrets")
    secret = _own(session, _check_name(name))
    secrets.remove(session.db, session.home, name)
    session.record("secret.delete", session.home, detail=name)
    return secret


@writes("reveal_secrets", "wanted=secret_names", route="POST /run/secrets", confidential=True)
def reveal_secrets(session: Session, secret_names: Sequence[str]) -> dict[str, str]:
    """Return secrets' values by name, and record each use. You must own this space and the nearest that has each."""
    session.actor.require(Role.OWNER, session.home, "use secrets")
    values = {}
    for name in map(_check_name, secret_names):
        for space in session.existing(names.lineage(session.home.name)):
            if sealed := secrets.sealed(session.db, space, name):
                break
        else:
            raise _missing(session, name)
        session.actor.require(Role.OWNER, space, "use secrets")
        if (value := session.vault.open(sealed)) is None:
            raise _wrong_key(session)
        session.record("secret.use", space, detail=name)
        values[name] = value
    return values


def refuse_secrets(session: Session, content: Content) -> None:
    """Raise `CredentialRefused` for content with one of `session.secret_values`. Which one is never said."""
    for value in () if content.deleted else session.secret_values:
        if value.encode() in content.body or any(value in label for label in content.labels):
            raise CredentialRefused(
                "the note holds a stored secret's value, so nothing was stored. Write {{secret_NAME}} in its place."
            )


def mask(session: Session, space: Space, text: str) -> str:
    """Return a text with each credential, and each secret that guards a space, replaced by `MASK`."""
    for value in session.secret_values:
        text = text.replace(value, MASK)
    return mask_credentials(text)


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise Invalid("a secret is named like an environment variable, such as DEPLOY_TOKEN, and not WELLKEPT_….")
    return name


def _own(session: Session, name: str) -> Secret:
    for secret in secrets.described(session.db, [session.home.name]):
        if secret.name == name:
            return secret
    raise _missing(session, name)


def _missing(session: Session, name: str) -> NotFound:
    return NotFound(f"{session.home.name} has no secret {name}. Set it with: wellkept secret set {name}")


def _wrong_key(session: Session) -> Unavailable:
    return Unavailable(
        f"this store's secrets were not encrypted with the key in {session.vault.key_file}. "
        "Put the right key there, or delete the secrets and set them again."
    )
