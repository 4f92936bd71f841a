"""Grants: who has which role in a space, and so in the spaces below it."""

from dataclasses import replace
from difflib import get_close_matches
from itertools import count
from typing import Literal

from wellkept.guards.screen import screen_name
from wellkept.memory.access.lapsing import end_lapsed
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.core.identity import principal_named
from wellkept.model import names
from wellkept.model.administration import Member, Removed
from wellkept.model.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.model.etags import ABSENT, ETags, require_match
from wellkept.model.nouns import Principal, Role, Space, Token
from wellkept.model.policy import ONE_PERSON
from wellkept.model.roles import granted_in
from wellkept.store import notes, principals, sign_ons, spaces, suggestions, tokens
from wellkept.store.db.database import Transaction

RoleName = Literal["reader", "contributor", "reviewer", "owner"]

_COMES_BACK = "That role came from their groups, and is back at their next sign-on unless those change."


@writes("add_member", "name role agent create if_match", route="PUT /members/{name}")
def add_member(
    session: Session,
    name: str,
    role: RoleName,
    *,
    agent: bool = False,
    create: bool = True,
    if_match: ETags | None = None,
) -> Member:
    """Give a person or an agent a role in this shared space, or change theirs.

    A new name makes a new principal, unless `create` is false, and so does the name of someone who was removed: their
    id brings them back. An agent is at most a contributor. Only an owner of the store gives a first role to an agent
    that people launch. `if_match` is the `etag` that `members` gave, or "none" if they had no role here.
    """
    session.actor.require(Role.OWNER, session.home, "add members")
    screen_name("name", name)
    require_as_seen(session, name, if_match)
    found = principals.find(session.db, names.principal_name(name))
    if not (create or (found and (not found.removed or name == found.uuid))):
        raise NotFound(f"nobody called {name} has an account. Check the spelling, or invite them.")
    slip = "" if agent or found else _possible_slip(session, names.principal_name(name))
    member = grant(session, name, role, agent=agent)
    return replace(member, notice=slip or member.notice)


def grant(session: Session, name: str, role: RoleName, *, agent: bool = False) -> Member:
    """Give a role here to the principal of a name, who is made if need be. The caller must own the space."""
    db, home = session.db, session.home
    if names.is_own(home.name) or home.origin:
        raise Invalid(f"{home.name} is someone's own space and has no members. Add them to a shared space.")
    identity, name = renew(session, name, agent=agent), names.principal_name(name)
    known = principals.find(db, name)
    identity = identity or (_returning(db, known) if known else None)
    principal = known or principals.add(db, name, is_agent=agent, registered=True)
    _check_role(session, principal, Role[role.upper()], agent)
    space = session.save(session.home)
    principals.grant(db, principal, space, Role[role.upper()])
    _keep_an_owner(session)
    session.record("member.add", space, detail=f"{principal.name} role={role}")
    member, lapsed = _member(session, principal, space), end_lapsed(db, session.actor.principal)
    higher = _still_has(session, principal, above=Role[role.upper()])
    return replace(member, notice=" ".join(filter(None, [identity, higher, _ended(lapsed)])) or None)


@reads("members", route="GET /members")
def members(session: Session) -> list[Member]:
    """List each role that was given in this space or above it. A person's or a user's own has none."""
    session.actor.require(Role.READER, session.home, "list members")
    above = [] if session.home.kind in ONE_PERSON else names.lineage(session.home.name)
    return principals.members(session.db, above)


@writes("remove_member", "name if_match", route="DELETE /members/{name}")
def remove_member(session: Session, name: str, *, if_match: ETags | None = None) -> Member:
    """Take away the role that someone was given here. Their notes stay, and `notice` says which roles they keep."""
    db, home = session.db, session.home
    session.actor.require(Role.OWNER, home, "remove members")
    require_as_seen(session, name, if_match)
    principal = principal_named(db, name)
    member = _member(session, principal, home)
    mapped = _COMES_BACK if home.name in principals.mapped_spaces(db, principal) else ""
    principals.revoke(db, principal, home)
    _keep_an_owner(session)
    session.record("member.remove", home, detail=principal.name)
    if grants := principals.grants_of(db, principal):
        left = _still_has(session, principal, above=Role.NONE)
    elif sign_ons.of(db, principal.name):
        left = f"{principal.name} has no role left, but can still sign on until removed from the whole store."
    else:
        principals.mark_removed(db, principal)
        left = (
            f"{principal.name} has no role left, so adding that name again makes someone new. "
            f"To bring this one back, add the id {principal.uuid}."
        )
    notice = " ".join(filter(None, [left, mapped, _ended(end_lapsed(db, session.actor.principal))])) or None
    kept = granted_in(grants, home.name)
    return replace(member, effective_role=str(kept) if kept else None, notice=notice)


@writes("remove_principal", "name", route="DELETE /principals/{name}", erases=True)
def remove_principal(session: Session, name: str) -> Removed:
    """Remove someone's roles, ways in, suggestions, personal notes, and tokens held or made. Team notes stay."""
    db, root = session.db, session.space(names.ROOT)
    session.actor.require(Role.OWNER, root, "remove people")
    principal, erased = principal_named(db, name), 0
    for space in session.existing(list(principals.grants_of(db, principal))):
        principals.revoke(db, principal, space)
    _keep_an_owner(session)
    if principal.registered:
        principals.mark_removed(db, principal)
    _sign_out(db, principal)
    lapsed = end_lapsed(db, session.actor.principal)
    suggestions.remove_all_of(db, principal)
    personal = [] if principal.is_agent else session.existing([names.own_space(principal.name)])
    for space in personal and [*session.below(personal[0]), *personal]:
        erased, db.needs_scrub = erased + notes.count(db, space), True
        spaces.remove(db, space)
        session.record("space.delete", space)
    session.record("member.remove", root, detail=f"{principal.name} everywhere")
    return Removed(name=principal.name, notes_erased=erased, notice=_ended(lapsed) or None)


def renew(session: Session, name: str, *, agent: bool = False) -> str | None:
    """If a name is that of someone who was removed, give it to a new principal, and return a sentence that says so.

    The former one is signed out and renamed, with their own spaces. Their id stands for them as before.
    """
    db, name = session.db, names.principal_name(name)
    former = principals.find(db, name)
    if not (former and former.removed and former.name == name):
        return None
    candidates = (f"{name[:48]}.former{f'-{number}' if number > 1 else ''}" for number in count(1))
    renamed = next(it for it in candidates if not principals.find(db, it))
    _sign_out(db, former)
    principals.rename(db, former, renamed)
    spaces.rename_own(db, name, renamed)
    # A forgotten flag must not turn an agent's name into a person's, who may review.
    principals.add(db, name, is_agent=agent or former.is_agent, registered=True)
    session.reload()
    session.record("member.rename", session.space(names.ROOT), detail=f"{name} to={renamed}")
    return (
        f"This is a new {name}. The one who was removed is now {renamed}, and keeps their notes and history. "
        f"To bring them back, add the id {former.uuid}."
    )


def require_as_seen(session: Session, name: str, seen: ETags | None) -> None:
    """Raise `Changed` unless someone's role in this space, or their lack of one, has one of the ETags."""
    if seen is None:
        return
    home, known = session.home.name, principals.find(session.db, names.principal_name(name))
    member = next((it for it in principals.members(session.db, [home]) if known and it.id == known.uuid), None)
    has = f"{known.name if known else name} now has {f'the {member.role}' if member else 'no'} role in {home}"
    require_match(seen, member.etag if member else ABSENT, has)


def _possible_slip(session: Session, new: str) -> str:
    """Return a warning if a new person's name is nearly that of a member, and otherwise nothing."""
    known = [it.name for it in principals.members(session.db, names.lineage(session.home.name))]
    near = get_close_matches(new, known, n=1, cutoff=0.75)
    return f"Nobody was called {new}, so this is someone new. Did you mean {near[0]}?" if near else ""


def _returning(db: Transaction, principal: Principal) -> str:
    """Return a warning about someone who has no role but was never removed, as after their space was deleted."""
    if principal.removed or not principal.registered or principals.grants_of(db, principal):
        return ""
    if link := sign_ons.of(db, principal.name):
        return f"This is the {principal.name} who came in by single sign-on{link.email and f', as {link.email}'}."
    return (
        f"This is the {principal.name} who was here before, with the same tokens and personal notes. "
        f"For someone new, run `wellkept member remove {principal.name} --everywhere` and add the name again."
    )


def _check_role(session: Session, principal: Principal, role: Role, agent: bool) -> None:
    name = principal.name
    if agent and not principal.is_agent:
        raise Conflict(f"{name} is a person. Choose another name for the agent.")
    if not principal.registered and session.actor.granted(names.ROOT) < Role.OWNER:
        raise Forbidden(
            f"people launch {name} with their own rights, and a role of its own would end that in every space. "
            "Ask an owner of the store, or choose another name."
        )
    if principal.is_agent and role > Role.CONTRIBUTOR:
        raise Invalid("an agent is at most a contributor. Give it that role, and let a person review its notes.")


def _sign_out(db: Transaction, principal: Principal) -> None:
    for token in tokens.held_by(db, principal):
        tokens.remove(db, token)
    tokens.set_password(db, principal, None)
    if link := sign_ons.of(db, principal.name):
        sign_ons.expire(db, link, bar=True)


def _still_has(session: Session, principal: Principal, *, above: Role) -> str:
    """Return a sentence on someone's roles that hold here and exceed one. With none to exceed, those below count."""
    here = session.home.name
    kept = [
        f"the {role} role in {'the whole store' if name == names.ROOT else name}"
        for name, role in sorted(principals.grants_of(session.db, principal).items())
        if (name in names.lineage(here) and role > above) or (not above and here in names.lineage(name))
    ]
    return f"{principal.name} still has {' and '.join(kept)}, which holds in the spaces below." if kept else ""


def _ended(lapsed: list[Token]) -> str:
    ended = [f"{it.principal}'s {'invitation' if it.purpose == 'invitation' else 'token'}" for it in lapsed]
    return f"This ended {', '.join(dict.fromkeys(ended))}." if ended else ""


def _member(session: Session, principal: Principal, space: Space) -> Member:
    found = [it for it in principals.members(session.db, names.lineage(space.name)) if it.id == principal.uuid]
    for member in found:
        if member.space == space.name:
            return member
    elsewhere = _still_has(session, principal, above=Role.NONE) or "`wellkept member list` shows where they were."
    raise NotFound(f"{principal.name} was given no role in {space.name}. {elsewhere}")


def _keep_an_owner(session: Session) -> None:
    if not any(member.role == "owner" for member in principals.members(session.db, [names.ROOT])):
        raise Conflict("the store would be left with no owner. Make someone else an owner of / first.")
