"""Secrets: values that a run's command may be given, and that no note in the spaces which can use them may hold."""

import re
from collections.abc import Sequence
from dataclasses import replace

from wellkept.guards.credentials import MASK, mask_without_cutting
from wellkept.guards.screen import locate_value, refuse_credentials
from wellkept.memory.access import visibility
from wellkept.memory.core import Session, reads, writes
from wellkept.model import names, paths
from wellkept.model.administration import Secret
from wellkept.model.content import Content
from wellkept.model.errors import CredentialRefused, Invalid, NotFound, Unavailable
from wellkept.model.etags import ABSENT, ETags, require_match
from wellkept.model.handles import SHORT_ID
from wellkept.model.nouns import Role, Space
from wellkept.store import notes, secrets, spaces

SHORTEST, LONGEST = 6, 32 * 1024

_NAME = re.compile(r"(?!WELLKEPT_)[A-Za-z_][A-Za-z0-9_]{0,63}")
_WORD = re.compile(r"[^\W\d]{1,16}\d{0,2}|\d{1,8}")


@writes("set_secret", "name value if_match", route="PUT /secrets/{name}", confidential=True)
def set_secret(session: Session, name: str, value: str, *, if_match: ETags | None = None) -> Secret:
    """Keep a value, encrypted, for runs in this space and below it, whose notes may then not hold it. For owners only.

    It is never shown again. The result names the notes that hold it already. `if_match` is the `etag` that `secrets`
    gave, or "none" if there was no such secret.
    """
    session.actor.require(Role.OWNER, session.home, "set secrets")
    refuse_credentials("secret's name", _check_name(name))
    if not SHORTEST <= len(value.strip()) <= len(value) <= LONGEST or "\0" in value:
        raise Invalid(
            f"a secret is text of {SHORTEST} to {LONGEST} characters. A shorter one would turn up in ordinary notes."
        )
    _require_as_seen(session, name, if_match)
    space = session.save(session.home)
    if (stored := secrets.all_sealed(session.db)) and not any(map(session.vault.open, stored)):
        raise _wrong_key(session)
    secrets.put(session.db, space, name, session.vault.seal(value), session.actor.principal)
    session.record("secret.set", space, detail=name)
    session.reload()
    warning = (
        f"the value looks like an ordinary word, and no note in {space.name} or below it may now hold that word. "
        f"If it is no secret, pass it to the command yourself, and run: wellkept secret delete {name}"
    )
    found_in = _notes_holding(session, space, value.strip())
    return replace(_own(session, name), found_in=found_in, warning=warning if _is_ordinary(value) else None)


@reads("list_secrets", route="GET /secrets")
def list_secrets(session: Session) -> list[Secret]:
    """List this space's secrets and, unless it is personal, those above it, without values. For owners only."""
    session.actor.require(Role.OWNER, session.home, "list secrets")
    own = session.home.kind == "personal"  # Everyone owns one, which gives no standing in the store above it.
    return secrets.described(session.db, [session.home.name] if own else names.lineage(session.home.name))


@writes("delete_secret", "name if_match", route="DELETE /secrets/{name}")
def delete_secret(session: Session, name: str, *, if_match: ETags | None = None) -> Secret:
    """Remove a secret of this space. For owners only."""
    session.actor.require(Role.OWNER, session.home, "delete secrets")
    _require_as_seen(session, _check_name(name), if_match)
    secret = _own(session, name)
    secrets.remove(session.db, session.home, name)
    session.record("secret.delete", session.home, detail=name)
    session.reload()
    return secret


@writes("reveal_secrets", "wanted=secret_names", route="POST /run/secrets", confidential=True, concurrent=True)
def reveal_secrets(session: Session, secret_names: Sequence[str]) -> dict[str, str]:
    """Return secrets' values by name, and record each use. You must own this space and the nearest that has each."""
    session.actor.require(Role.OWNER, session.home, "use secrets")
    values = {}
    for name in map(_check_name, dict.fromkeys(secret_names)):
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


def refuse_secrets(session: Session, content: Content, spaces: Sequence[str]) -> None:
    """Raise `CredentialRefused` for content with a secret of the named spaces."""
    for value in () if content.deleted else _values(session, spaces):
        if value.encode() in content.body or any(value in label for label in content.labels):
            raise CredentialRefused(
                f"{locate_value(content, value)} holds a stored secret's value, so nothing was stored. "
                "Write {{secret_NAME}} in its place."
            )


def at_hand(session: Session) -> list[str]:
    """Return the spaces whose secrets the caller's run may have been given, and so may write nowhere."""
    # For a stranger to the space, a refusal would confirm a guess.
    here = names.lineage(session.home.name) if session.actor.role(session.home) >= Role.CONTRIBUTOR else []
    return [*here, names.own_space(session.actor.launcher.name)]


def mask(session: Session, space: Space, text: str) -> str:
    """Return a text with each credential, and each secret that the caller may not write to a space, masked.

    Nothing is cut, so a credential that masking cannot reach is left for the gate to refuse.
    """
    for value in sorted(_values(session, [*names.lineage(space.name), *at_hand(session)]), key=len, reverse=True):
        text = text.replace(value, MASK)
    return session.memo(mask_without_cutting, text)[0]


def _values(session: Session, spaces: Sequence[str]) -> list[str]:
    return [value.strip() for value in map(session.vault.open, session.sealed_secrets(spaces)) if value]


def _is_ordinary(value: str) -> bool:
    """Whether a value is made as words, names and settings are: `production`, `eu-west-1`, `Acme Corp`."""
    parts = re.split(r"[-_ .:/]+", value.strip())
    return len(parts) <= 3 and all(_WORD.fullmatch(it) and (it[1:] == it[1:].lower() or it.isupper()) for it in parts)


def _notes_holding(session: Session, top: Space, value: str) -> tuple[str, ...]:
    """Return the addresses of the notes at or below a space that hold a value in any revision, held ones too."""
    within, wanted = visibility.readable(session.actor, top.name), value.encode()
    ids = dict.fromkeys(id for id, text in secrets.stored_texts(session.db, within) if wanted in text)
    # A path that was made of the note's first words may spell the value.
    spellings = [] if _is_ordinary(value) else [paths.fold(value), paths.slugify(value)[:12]]
    return tuple(
        f"{spaces.by_id(session.db, it.space_id).name}:"
        f"{it.uuid[:SHORT_ID] if any(each in it.key for each in spellings) else it.key}"
        for it in (notes.get(session.db, id) for id in ids)
    )


def _check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise Invalid("a secret is named like an environment variable, such as DEPLOY_TOKEN, and not WELLKEPT_….")
    return name


def _require_as_seen(session: Session, name: str, seen: ETags | None) -> None:
    found = _find(session, name)
    what = f"{found.author} has set {name}" if found else f"{name} has been deleted"
    require_match(seen, found.etag if found else ABSENT, f"{what} since you looked")


def _find(session: Session, name: str) -> Secret | None:
    return next((it for it in secrets.described(session.db, [session.home.name]) if it.name == name), None)


def _own(session: Session, name: str) -> Secret:
    if secret := _find(session, name):
        return secret
    raise _missing(session, name)


def _missing(session: Session, name: str) -> NotFound:
    return NotFound(f"{session.home.name} has no secret {name}. Set it with: wellkept secret set {name}")


def _wrong_key(session: Session) -> Unavailable:
    return Unavailable(
        f"this store's secrets were not encrypted with the key in {session.vault.key_file}. "
        "Put the right key there, or delete the secrets and set them again."
    )
