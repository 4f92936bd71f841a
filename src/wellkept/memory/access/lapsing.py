"""Ending the tokens and invitations that someone made for another, once the maker could no longer make them."""

from wellkept.memory.core.identity import principal_named
from wellkept.model.names import ROOT
from wellkept.model.nouns import Principal, Role, Token
from wellkept.model.roles import granted_in
from wellkept.store import events, principals, tokens
from wellkept.store.db.database import Transaction


def end_lapsed(db: Transaction, by: Principal | None = None) -> list[Token]:
    """Revoke and return every lapsed token, after a change of roles. The audit trail names `by`, or else the maker."""
    made = ((token, principal_named(db, token.maker)) for token in tokens.valid(db) if token.maker)
    lapsed = {token: maker for token, maker in made if _has_lapsed(db, token, maker)}
    for token, maker in lapsed.items():
        revoke_lapsed(db, token, by or maker)
    return list(lapsed)


def revoke_lapsed(db: Transaction, token: Token, by: Principal) -> None:
    """Revoke a token that nobody asked to end, and record that in each of its spaces."""
    tokens.remove(db, token)
    maker = f" maker={token.maker}" if token.maker else ""
    detail = f"{token.principal} id={token.uuid[:8]}{maker} lapsed"
    for space in token.spaces:
        events.add(db, "token.revoke", by, None, space, None, None, detail)


def _has_lapsed(db: Transaction, token: Token, maker: Principal) -> bool:
    """Whether its maker no longer owns all that a token reaches or, for an invitation, all that it leads to."""
    grants = principals.grants_of(db, maker)
    if token.purpose != "invitation":
        return any(granted_in(grants, space) < Role.OWNER for space in token.spaces)
    invited = principal_named(db, token.principal)
    leads_to = list(principals.grants_of(db, invited)) or [ROOT]
    return invited.removed or any(granted_in(grants, space) < Role.OWNER for space in leads_to)
