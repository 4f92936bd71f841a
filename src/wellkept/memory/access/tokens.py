"""Issuing and revoking tokens and invitations. None of them can reach further than whoever asked for it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Annotated, cast

from msgspec import Meta

from wellkept.guards.screen import refuse_credentials, screen_name
from wellkept.memory.access.members import RoleName, grant, renew, require_as_seen
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.core.identity import principal_named
from wellkept.model import names
from wellkept.model.administration import Identity, Invitation, NewToken, Purpose, TokenInfo
from wellkept.model.errors import Forbidden, Invalid, NotFound
from wellkept.model.etags import ETags
from wellkept.model.names import ROOT
from wellkept.model.nouns import Principal, Role, Token
from wellkept.model.times import now, parse_expiry
from wellkept.store import principals, sign_ons, tokens
from wellkept.store.db.database import Transaction

INVITATION_LASTS = timedelta(days=7)
LONGEST_RUN = timedelta(days=7)

Label = Annotated[str, Meta(max_length=100, pattern=r"^[^\x00-\x1f]*$")]


@writes("create_token", "principal name spaces role expires", route="POST /tokens", confidential=True)
def create_token(
    session: Session,
    principal: str,
    *,
    name: Label = "",
    spaces: Annotated[Sequence[str], Meta(max_length=100)] = (),
    role: RoleName = "owner",
    expires: str = "never",
) -> NewToken:
    """Make a token, which is shown this once. It has its principal's rights, but only in `spaces` and up to `role`.

    People make their own, which end with any single sign-on that they came in by. One that an owner makes for someone
    else over a server is confined to spaces that the owner owns, by default this one, and opens no personal space. It
    names its maker, and ends when they no longer own those.
    """
    _require_a_person(session, "make tokens")
    refuse_credentials("token's name", name)
    if names.principal_name(principal) != session.actor.principal.name:
        renew(session, principal)
    holder, within = principal_named(session.db, principal), [session.space(it) for it in spaces]
    if any(it.kind == "user" for it in within):
        raise Invalid("a token for one user is made from the application's space, with `user_token`.")
    in_use = session.caller.token
    unconfined = holder == session.actor.principal or _has_the_database(session)
    if not unconfined:
        within = within or [session.home]
        for space in within:
            if space.name == ROOT and session.actor.role(space) < Role.OWNER:
                raise Forbidden(
                    f"only an owner of the whole store makes a token for {holder.name} that reaches every space. "
                    "Limit it to a space that you own."
                )
            session.actor.require(Role.OWNER, space, "make tokens for others")
            if space.kind == "personal":  # Everyone owns one, so it must not be a way to another's name.
                raise Forbidden(f"a token for {holder.name} cannot open your personal space. Name a shared one.")
    if not holder.registered:
        raise Invalid(f"{holder.name} has no role of its own. Give it one: wellkept member add {holder.name} --agent")
    if (expiry := parse_expiry(expires)) and expiry <= now():
        raise Invalid("the token would have expired already. Give a span such as 90d, or a later date.")
    token = Token(
        purpose="api",
        name=name,
        principal=holder.name,
        spaces=tuple(space.name for space in within) or (ROOT,),
        role=Role[role.upper()],
        personal=unconfined,
        expires=expiry,
        maker=_maker(session, holder),
        sign_on=in_use.sign_on if in_use and holder == session.actor.principal else None,
    )
    token, value = tokens.add(session.db, token)
    principals.mark_independent(session.db, holder)
    _record(session, "token.create", token)
    return NewToken(**vars(describe(session.db, token)), token=value)


@reads("list_tokens", route="GET /tokens")
def list_tokens(session: Session) -> list[TokenInfo]:
    """List your unexpired tokens, sessions and links, those that you made, and all confined to spaces that you own."""
    _require_a_person(session, "list tokens")
    return [describe(session.db, token) for token in tokens.valid(session.db) if _answers_for(session, token)]


@writes("revoke_token", "id", route="DELETE /tokens/{id}")
def revoke_token(session: Session, id: Annotated[str, Meta(min_length=8)]) -> TokenInfo:
    """End a token at once, on every node, with those that it made for runs and users. A user's takes its whole id."""
    in_use = session.caller.token
    for token in tokens.of_user(session.db, id):
        session.actor.require(Role.CONTRIBUTOR, session.space(token.spaces[0]), "revoke tokens")
        tokens.remove(session.db, token)
        _record(session, "token.revoke", token)
        return describe(session.db, token)
    if not (in_use and in_use.uuid == id):
        _require_a_person(session, "revoke tokens")
    found = [it for it in tokens.valid(session.db) if it.uuid.startswith(id) and _answers_for(session, it)]
    if len(found) != 1:
        raise NotFound("no single token of yours has that id. See `wellkept token list`.")
    tokens.remove(session.db, found[0])
    _record(session, "token.revoke", found[0])
    return describe(session.db, found[0])


@writes("run_token", route="POST /run/token", confidential=True, concurrent=True)
def run_token(session: Session) -> NewToken:
    """Make a token that acts only in the caller's run. It ends with the run or the caller's token, or in a week.

    It is `Invalid` outside an open run, and on a local store, where callers have no tokens.
    """
    parent, run = session.caller.token, session.run
    if parent is None or run is None or run.ended_at:
        raise Invalid("a run's token is asked of a server, from within a run that has not ended.")
    session.lock(names.own_space(run.launcher))  # As `end_run` does.
    expires = min(filter(None, [parent.expires, now() + LONGEST_RUN]))
    token = replace(parent, purpose="run", name=run.label, run=run.uuid, expires=expires)
    token, value = tokens.add(session.db, token, parent=parent)
    return NewToken(**vars(describe(session.db, token)), token=value)


@writes("invite", "name role if_match", route="POST /invitations", confidential=True)
def invite(session: Session, name: str, role: RoleName | None = None, *, if_match: ETags | None = None) -> Invitation:
    """Give a person a one-time code with which they choose their password, and a `role` here if one is given.

    It lasts a week and ends their earlier invitations. Over a server it is only for someone new. With the database at
    hand it also resets a password. `if_match` is as for `add_member`.
    """
    _require_a_person(session, "invite people")
    session.actor.require(Role.OWNER, session.home, "invite people")
    screen_name("name", name)
    require_as_seen(session, name, if_match)
    notice = grant(session, name, role).notice if role else renew(session, name)
    person = principal_named(session.db, name)
    if person.is_agent:
        raise Invalid(f"{person.name} is an agent. Give it a token instead: wellkept token create {person.name}")
    if not (_has_the_database(session) or _is_new(session, person)):
        raise Forbidden(
            f"{person.name} has signed in already, or has no role, or one beyond your spaces, so an invitation would "
            "hand over their account. Give them a role here. To reset a password, invite them on the server's machine."
        )
    for earlier in tokens.held_by(session.db, person):
        if earlier.purpose == "invitation":
            tokens.remove(session.db, earlier)
            notice = " ".join(filter(None, [notice, "Their earlier link no longer works."]))
    expires = now() + INVITATION_LASTS
    token = Token(purpose="invitation", principal=person.name, expires=expires, maker=_maker(session, person))
    token, code = tokens.add(session.db, token)
    session.record("invite", session.home, detail=person.name)
    return Invitation(name=person.name, code=code, expires=expires, notice=notice)


@reads("whoami", route="GET /me")
def whoami(session: Session) -> Identity:
    """Say who you act as, and which roles are in force."""
    actor, token = session.actor, session.caller.token
    return Identity(
        name=actor.principal.name,
        kind="agent" if actor.principal.is_agent else "person",
        roles={name: str(min(role, actor.ceiling)) for name, role in sorted(actor.grants.items())},
        token=token.uuid if token else None,
        has_password=tokens.password_of(session.db, actor.principal.name) is not None,
    )


def describe(db: Transaction, token: Token) -> TokenInfo:
    link = sign_ons.of(db, token.principal) if token.sign_on else None
    return TokenInfo(
        id=token.uuid,
        name=token.name,
        principal=token.principal,
        # Released clients refuse a list that has a purpose which they do not know.
        purpose="api" if token.agent else cast(Purpose, token.purpose),
        spaces=token.spaces,
        role=str(token.role),
        created_at=token.created_at,
        expires=token.expires,
        maker=token.maker,
        agent=token.agent,
        renew_by=link.expires if link else None,
    )


def _require_a_person(session: Session, doing: str) -> None:
    """Raise `Forbidden` for an agent, a run or a limited token, none of which may get one without limits."""
    token = session.caller.token
    if session.actor.ceiling < Role.OWNER or (token and not token.is_unlimited):
        raise Forbidden(f"only a person, outside a run and with a token that has no limit or expiry, may {doing}.")


def _maker(session: Session, holder: Principal) -> str | None:
    maker = session.actor.principal.name
    return None if maker == holder.name else maker


def _has_the_database(session: Session) -> bool:
    return session.caller.token is None and session.actor.granted(ROOT) == Role.OWNER


def _answers_for(session: Session, token: Token) -> bool:
    """Whether the caller may list and revoke a token: they hold or made it, or it reaches only their spaces."""
    actor = session.actor
    is_theirs = actor.launcher.name in (token.principal, token.maker)
    return is_theirs or all(actor.granted(it) == Role.OWNER for it in token.spaces)


def _is_new(session: Session, person: Principal) -> bool:
    """Whether a person has no way in and no personal space, and has roles, all in spaces that the caller owns."""
    db, grants = session.db, principals.grants_of(session.db, person)
    return (
        bool(grants)
        and tokens.password_of(db, person.name) is None
        and sign_ons.of(db, person.name) is None
        and all(token.purpose == "invitation" for token in tokens.held_by(db, person))
        and not session.existing([names.own_space(person.name)])
        and all(session.actor.granted(name) == Role.OWNER for name in grants)
    )


def _record(session: Session, action: str, token: Token) -> None:
    for space in session.existing(list(token.spaces)):
        session.record(action, space, detail=f"{token.principal} id={token.uuid[:8]}")
