"""Single sign-on: letting in a person whom the provider has vouched for, with the roles of their groups."""

from contextlib import suppress
from datetime import timedelta
from itertools import count
from typing import NamedTuple

from wellkept.guards.screen import screen_name
from wellkept.memory.access import accounts
from wellkept.memory.access.lapsing import end_lapsed
from wellkept.memory.core.identity import Caller, principal_named
from wellkept.model import names
from wellkept.model.errors import Conflict, CredentialRefused, Forbidden
from wellkept.model.nouns import Principal, Role, Space, Token
from wellkept.model.sign_on import Claims, GroupRole, Rules, SignOn
from wellkept.model.times import now
from wellkept.store import events, former_names, principals, sign_ons, spaces, tokens
from wellkept.store.db.database import Database, Transaction
from wellkept.system import settings

FRESH_FOR = timedelta(minutes=10)
"""After this, a sign-on is renewed before its person lets in a terminal or a client, which so gets its full time."""


class SignedOn(NamedTuple):
    name: str
    session: str
    """The value of the new session's token."""
    namesake: str | None
    """Someone without a link whose name this newcomer would have had, and who may be the same person."""
    unknown_spaces: list[str]
    """Those in which their groups should have given them a role, but which do not exist."""


def sign_on(
    database: Database,
    rules: Rules,
    claims: Claims,
    *,
    current: Caller | None = None,
    link: bool = False,
    invitation: str | None = None,
) -> SignedOn:
    """Start a browser's session in place of the `current` one, and renew the person's other tokens from sign-on.

    They are whoever the claims are linked to, or else someone new. With `link`, the claims are first linked to the
    current session's person, and with an `invitation` to the invited one.
    """
    if not rules.admits(claims):
        _turn_away(database, claims)
    with database.transaction(write=True) as db:
        known, namesake = sign_ons.find(db, claims), None
        if invitation:
            known = _accept(db, invitation, claims, known)
        elif link and current:
            known = _link_own(db, current, claims, known)
        elif known is None:
            newcomer, namesake = _newcomer(db, claims)
            known = _link(db, newcomer, claims, None)
        person = principal_named(db, known.principal)
        _refuse_if_removed(db, known)
        sign_ons.renew(db, known, claims.email, now() + rules.lasts)
        unknown = _map_roles(db, person, rules.roles_of(claims))
        if current and current.token and current.token.purpose == "browser":
            tokens.remove(db, current.token)
        return SignedOn(person.name, accounts.admit(db, person, "browser", known.id).token, namesake, unknown)


def link_of(database: Database, name: str) -> SignOn | None:
    """Return a person's link to a provider, if they have one."""
    with database.transaction() as db:
        return sign_ons.of(db, name)


def is_stale(database: Database, token: Token) -> bool:
    """Whether a token came from a sign-on that was last renewed more than `FRESH_FOR` ago."""
    link = link_of(database, token.principal) if token.sign_on else None
    return link is not None and link.renewed_at < now() - FRESH_FOR


def _turn_away(database: Database, claims: Claims) -> None:
    """Raise `Forbidden`, after ending what an earlier sign-on gave this person."""
    with database.transaction(write=True) as db:
        if known := sign_ons.find(db, claims):
            sign_ons.expire(db, known, bar=known.barred)
            person = principal_named(db, known.principal)
            events.add(db, "token.revoke", person, None, names.ROOT, None, None, f"{person.name} sso refused")
            _map_roles(db, person, [])
    who = claims.email or "your account, which has no verified e-mail address,"
    raise Forbidden(f"{who} is in no domain or group that may use this server. Ask its operator.")


def _newcomer(db: Transaction, claims: Claims) -> tuple[Principal, str | None]:
    """Add a person under a name that nobody has had. Also return any namesake who may be the same person."""
    wanted = "person"
    with suppress(CredentialRefused):
        screen_name("name", claims.name)
        wanted = names.name_from(claims.name.partition("@")[0][:48] or wanted)
    candidates = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    # The server takes whoever has its own user's name for that user.
    name = next(it for it in candidates if not principals.find(db, it) and it != settings.user())
    other = principals.find(db, wanted)
    has_namesake = other and not (other.is_agent or other.removed or sign_ons.of(db, wanted))
    return principals.add(db, name, is_agent=False, registered=True), wanted if has_namesake else None


def _accept(db: Transaction, code: str, claims: Claims, known: SignOn | None) -> SignOn:
    """Link claims to an invited person. Only an invitation from an owner of the store takes them from an account."""
    invitation = accounts.use_link(db, code)
    inviter = principal_named(db, invitation.maker or invitation.principal)
    is_from_the_top = principals.grants_of(db, inviter).get(names.ROOT) == Role.OWNER
    if known and known.principal != invitation.principal and not is_from_the_top:
        _refuse_if_removed(db, known)
        raise Conflict(f"you have an account here already. Ask {inviter.name} to give the role to {known.principal}.")
    return _link(db, principal_named(db, invitation.principal), claims, known)


def _link_own(db: Transaction, caller: Caller, claims: Claims, known: SignOn | None) -> SignOn:
    """Link claims to the caller, unless the provider knows them as someone else: a stolen token must not do that."""
    person, _ = accounts.signed_in(db, caller, "link their account")
    if (own := sign_ons.of(db, person.name)) and own.issuer == claims.issuer and own != known:
        raise Conflict("your account is linked to another sign-on. To change that takes an invitation.")
    if known:
        _refuse_if_removed(db, known)
    return _link(db, person, claims, known)


def _link(db: Transaction, person: Principal, claims: Claims, known: SignOn | None) -> SignOn:
    """Link claims to a person. They are not taken from an account with personal notes or with roles given by hand."""
    if known and known.principal == person.name:
        return known
    if known:
        other = principal_named(db, known.principal)
        has_own_roles = principals.grants_of(db, other).keys() - principals.mapped_spaces(db, other)
        if not other.removed and (has_own_roles or spaces.named(db, [names.own_space(other.name)])):
            raise Conflict(
                f"that sign-on belongs to {other.name}, who has personal notes or roles here. Go on as {other.name}, "
                f"or have an owner remove {other.name} from the whole store and invite {person.name} again."
            )
        _map_roles(db, other, [])
    events.add(db, "sso.link", person, None, names.ROOT, None, None, f"from={known.principal}" if known else "")
    return sign_ons.add(db, person, claims)


def _refuse_if_removed(db: Transaction, known: SignOn) -> None:
    if known.barred and principal_named(db, known.principal).removed:
        raise Forbidden("your account on this server was removed. An owner of the store can invite you again.")


def _map_roles(db: Transaction, person: Principal, wanted: list[GroupRole]) -> list[str]:
    """Make a person's mapped roles the `wanted` ones, and return the spaces of those that cannot be found.

    A role that an owner gave by hand stays as it is, and so does that of the store's last owner.
    """
    held, mapped = principals.grants_of(db, person), principals.mapped_spaces(db, person)
    found = {name: space for name in {*mapped, *(it.space for it in wanted)} if (space := _space(db, name))}
    roles = {found[it.space]: it.role for it in wanted if it.space in found}
    owners = [it.name for it in principals.members(db, [names.ROOT]) if it.role == "owner"]
    for space in sorted(set(found.values()), key=lambda it: it.name):
        role, had = roles.get(space, Role.NONE), held.get(space.name, Role.NONE)
        if role == had or (had and space.name not in mapped) or (space.name, owners) == (names.ROOT, [person.name]):
            continue
        if role:
            principals.grant(db, person, space, role, mapped=True)
        else:
            principals.revoke(db, person, space)
        action, detail = ("member.add", f"role={role} sso") if role else ("member.remove", "sso")
        events.add(db, action, person, None, space.name, None, None, f"{person.name} {detail}")
    if principals.grants_of(db, person) != held:
        end_lapsed(db)
    return sorted({it.space for it in wanted} - set(found))


def _space(db: Transaction, name: str) -> Space | None:
    return next(iter(spaces.named(db, [former_names.follow(db, name)])), None)
