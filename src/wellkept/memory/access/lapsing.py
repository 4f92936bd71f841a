"""Ending the tokens and invitations that someone made for another, once the maker could no longer make them."""

from wellkept.model.names import ROOT
from wellkept.model.nouns import Principal, Role, Token
from wellkept.model.roles import granted_in
from wellkept.store import events, principals, tokens
from wellkept.store.db.database import Transaction


def end_lapsed(db: Transaction, by: Principal | None = None) -> list[Token]:
    """Revoke and return every lapsed token, after a change of roles. The audit trail names `by`, or else the maker."""
    lapsed = [token for token in tokens.valid(db) if token.maker and _has_lapsed(db, token)]
    for token in lapsed:
        tokens.remove(db, token)
        detail = f"{token.principal} id={token.uuid[:8]} maker={token.maker} lapsed"
        for space in token.spaces:
            events.add(db, "token.revoke", by or _principal(db, token.maker), None, space, None, None, detail)
    return lapsed


def _has_lapsed(db: Transaction, token: Token) -> bool:
    """Whether its maker no longer owns all that a token reaches or, for an invitation, all that it leads to."""
    grants = principals.grants_of(db, _principal(db, token.maker))
    if token.purpose != "invitation":
        return any(granted_in(grants, space) < Role.OWNER for space in token.spaces)
    invited = _principal(db, token.principal)
    leads_to = list(principals.grants_of(db, invited)) or [ROOT]
    return invited.removed or any(granted_in(grants, space) < Role.OWNER for space in leads_to)


def _principal(db: Transaction, name: str | None) -> Principal:
    found = principals.find(db, name or "")
    assert found is not None
    return found
