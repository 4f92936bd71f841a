"""What holds in a space because of where it is: who reaches it, and what applies to it from above."""

from collections.abc import Iterator
from dataclasses import dataclass

from wellkept.memory.core import Session
from wellkept.memory.core.identity import actor_for
from wellkept.model import names
from wellkept.model.moves import AccessChange
from wellkept.model.nouns import Principal, Role, Space, Token
from wellkept.model.policy import CONVERSATION_DAYS, message_days
from wellkept.store import moves, secrets, tokens, webhooks
from wellkept.text.counts import counted

_Holder = tuple[Principal, Token | None]
_LISTED = ("api", "connection")
"""The purposes of the tokens that people know of. Others are short-lived copies of these."""


@dataclass(frozen=True, slots=True)
class Surroundings:
    """One side of a move."""

    spaces: list[Space]
    """The space, and then those above it on either side."""
    roles: dict[tuple[int, int], tuple[_Holder, list[Role]]]
    """By the row ids of a principal and of any token, their role in each of `spaces`."""
    applying: list[str]
    settings: list[str]


def survey(session: Session, name: str, around: list[Space]) -> Surroundings:
    """Return the surroundings of the space of this name as they are now, with the roles in the spaces `around` too."""
    db, lineage = session.db, session.existing(names.lineage(name))
    grants, spaces = moves.all_grants(db), [lineage[0], *around]
    by_name = {it.name: it for it in grants}
    limited = [it for it in tokens.valid(db) if it.purpose in _LISTED and it.spaces != (names.ROOT,)]
    holders: list[_Holder] = [(it, None) for it in grants]
    holders += [(by_name[it.principal], it) for it in limited if it.principal in by_name]
    roles = {}
    for principal, token in holders:
        actor = actor_for(db, principal, principal, token, grants)
        roles[principal.id, token.id if token else 0] = (principal, token), list(map(actor.role, spaces))
    return Surroundings(spaces, roles, list(_applying(session, lineage[1:-1])), _settings(lineage))


def access_changes(before: Surroundings, after: Surroundings) -> tuple[AccessChange, ...]:
    """Return each role that differs, those in the space itself first. A token that has ended is left out."""
    return tuple(
        AccessChange(
            name=principal.name,
            kind="token" if token else "agent" if principal.is_agent else "person",
            space=space.name,
            before=_said(before.roles[key][1][index]),
            after=_said(roles[index]),
            token=token.uuid if token else None,
        )
        for index, space in enumerate(after.spaces)
        for key, ((principal, token), roles) in after.roles.items()
        if key in before.roles and before.roles[key][1][index] != roles[index]
    )


def effects(before: Surroundings, after: Surroundings) -> list[str]:
    """Return a sentence for each thing from above that stops or starts applying, and each setting that changes."""
    return [
        *(f"It stops inheriting {it}." for it in before.applying if it not in after.applying),
        *(f"It starts inheriting {it}." for it in after.applying if it not in before.applying),
        *(it for it in after.settings if it not in before.settings),
    ]


def _applying(session: Session, above: list[Space]) -> Iterator[str]:
    with_secrets = {it.space for it in secrets.described(session.db, [it.name for it in above])}
    with_webhooks = {it.space for it in webhooks.endpoints(session.db)}
    for space in above:
        has = {
            "notes": space.policy.inherit,
            "guard rules": bool(space.policy.keywords or space.policy.patterns),
            "secrets": space.name in with_secrets,
            "webhooks": space.name in with_webhooks,
        }
        yield from (f"the {what} of {space.name}" for what, applies in has.items() if applies)


def _settings(nearest_first: list[Space]) -> list[str]:
    """Return a sentence for each setting that follows the space above."""
    policies = [it.policy for it in nearest_first]
    is_on = next((it.memory for it in policies if it.memory is not None), True)
    messages = message_days(policies)
    unused = next((it.conversation_days for it in policies if it.conversation_days is not None), CONVERSATION_DAYS)
    erased = f"erased once they are {counted(messages, 'day')} old" if messages else "kept for good"
    pruned = f"pruned after {counted(unused, 'day')}" if unused else "kept for good"
    return [
        f"Memory is then {'on' if is_on else 'off'} there.",
        f"Its messages are then {erased}.",
        f"An unused conversation's notes are then {pruned}.",
    ]


def _said(role: Role) -> str | None:
    return "inherits" if role == Role.HEIR else str(role) if role else None
