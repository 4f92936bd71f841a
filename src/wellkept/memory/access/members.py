"""Grants: who has which role in a space, and so in the spaces below it."""

from typing import Literal

from wellkept.guards.screen import refuse_credentials
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.core.identity import principal_named
from wellkept.model import names
from wellkept.model.administration import Member, Removed
from wellkept.model.errors import Conflict, Forbidden, Invalid, NotFound
from wellkept.model.nouns import Principal, Role, Space
from wellkept.store import notes, principals, spaces, suggestions, tokens

RoleName = Literal["reader", "contributor", "reviewer", "owner"]


@writes("add_member", "name role agent", route="PUT /members/{name}")
def add_member(session: Session, name: str, role: RoleName, *, agent: bool = False) -> Member:
    """Give a person or an agent a role in this shared space, or change theirs. A new name makes a new principal.

    An agent is at most a contributor. Only an owner of the store gives a first role to an agent that people launch.
    """
    session.actor.require(Role.OWNER, session.home, "add members")
    if names.holder_of(session.home.name):
        raise Invalid(f"{session.home.name} is someone's own space and has no members. Add them to a shared space.")
    refuse_credentials("name", name)
    name = names.principal_name(name)
    principal = principals.find(session.db, name) or principals.add(session.db, name, is_agent=agent, registered=True)
    if agent and not principal.is_agent:
        raise Conflict(f"{name} is a person. Choose another name for the agent.")
    if not principal.registered and session.actor.granted(names.ROOT) < Role.OWNER:
        raise Forbidden(
            f"people launch {name} with their own rights, and a role of its own would end that in every space. "
            "Ask an owner of the store, or choose another name."
        )
    if principal.is_agent and Role[role.upper()] > Role.CONTRIBUTOR:
        raise Invalid("an agent is at most a contributor. Give it that role, and let a person review its notes.")
    space = session.save(session.home)
    principals.grant(session.db, principal, space, Role[role.upper()])
    _keep_an_owner(session)
    session.record("member.add", space, detail=f"{principal.name} role={role}")
    return _member(session, principal, space)


@reads("members", route="GET /members")
def members(session: Session) -> list[Member]:
    """List each role that was given in this space or above it. A personal space has none."""
    session.actor.require(Role.READER, session.home, "list members")
    above = [] if session.home.kind == "personal" else names.lineage(session.home.name)
    return principals.members(session.db, above)


@writes("remove_member", "name", route="DELETE /members/{name}")
def remove_member(session: Session, name: str) -> Member:
    """Take away the role that someone was given here. Their notes stay."""
    session.actor.require(Role.OWNER, session.home, "remove members")
    principal = principal_named(session.db, name)
    member = _member(session, principal, session.home)
    principals.revoke(session.db, principal, session.home)
    _keep_an_owner(session)
    session.record("member.remove", session.home, detail=principal.name)
    return member


@writes("remove_principal", "name", route="DELETE /principals/{name}", erases=True)
def remove_principal(session: Session, name: str) -> Removed:
    """Remove someone's roles, password, suggestions, personal notes, and tokens held or made. Team notes stay."""
    db, root = session.db, session.space(names.ROOT)
    session.actor.require(Role.OWNER, root, "remove people")
    principal, erased = principal_named(db, name), 0
    for space in session.existing(list(principals.grants_of(db, principal))):
        principals.revoke(db, principal, space)
    _keep_an_owner(session)
    for token in tokens.held_by(db, principal):
        tokens.remove(db, token)
    tokens.remove_made_by(db, principal)  # They have seen those values.
    tokens.set_password(db, principal, None)
    suggestions.remove_all_of(db, principal)
    for space in [] if principal.is_agent else session.existing([names.own_space(principal.name)]):
        erased, db.needs_scrub = notes.count(db, space), True
        spaces.remove(db, space)
        session.record("space.delete", space)
    session.record("member.remove", root, detail=f"{principal.name} everywhere")
    return Removed(name=principal.name, notes_erased=erased)


def _member(session: Session, principal: Principal, space: Space) -> Member:
    for member in principals.members(session.db, [space.name]):
        if member.id == principal.uuid:
            return member
    raise NotFound(f"{principal.name} was given no role in {space.name}. `wellkept member list` shows where they were.")


def _keep_an_owner(session: Session) -> None:
    if not any(member.role == "owner" for member in principals.members(session.db, [names.ROOT])):
        raise Conflict("the store would be left with no owner. Make someone else an owner of / first.")
