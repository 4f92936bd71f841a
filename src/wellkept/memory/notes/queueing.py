"""Which logged messages are queued for the operator's model. It is decided as they are logged, and never later."""

from collections.abc import Mapping

from wellkept.memory.core import Session
from wellkept.model import names
from wellkept.model.facts import BULK_MESSAGES, FRESH, Reach
from wellkept.model.messages import Turn, is_persons, role_in
from wellkept.model.nouns import Space
from wellkept.model.times import now, parse_time
from wellkept.store import backlog

_USER_ROLES = ("user", "human", "customer")


def is_on(session: Session) -> bool:
    """Whether the operator's model reads what the caller logs here. In a shared space, that takes a server's token."""
    home = session.home
    if home.kind != "user" and (session.caller.token is None or names.is_own(home.name) or home.origin):
        return False
    return backlog.reach(session.db) >= reach_of(home) and allows_model(session)


def reach_of(space: Space) -> Reach:
    """Return the least reach that covers a space."""
    return Reach.USERS if space.kind == "user" else Reach.EVERYONE


def ruling_space(session: Session) -> Space:
    """Return the space whose settings for capture hold here. For a user, that is the application's."""
    home = session.home
    return session.space(names.before_holder(home.name)) if home.kind == "user" else home


def allows_model(session: Session) -> bool:
    return all(it.policy.capture_every and it.policy.capture_model for it in (session.home, ruling_space(session)))


def queue(session: Session, new: Mapping[str, Turn]) -> dict[str, str]:
    """Queue those of some new messages, by path, that the model is to read. Return why it will not read a person's."""
    if not (new and is_on(session)):
        return {}
    own = [path for path, turn in new.items() if _is_own_words(session, turn)]
    fresh = [path for path in own if not (time := new[path].time) or now() - parse_time(time) < FRESH]
    if len(fresh) > BULK_MESSAGES:
        return dict.fromkeys(own, f"not read for facts: over {BULK_MESSAGES} at once are an import")
    if fresh:
        backlog.add(session.db, session.home, fresh)
    others = (path for path, turn in new.items() if is_persons(turn.role or turn.speaker))
    reasons = dict.fromkeys(others, "not read for facts: its role is not `user`")
    reasons |= dict.fromkeys(own, "not read for facts: it is over a day old")
    return {path: why for path, why in reasons.items() if path not in fresh}


def _is_own_words(session: Session, turn: Turn) -> bool:
    """Whether a message is a person's own words. Among a user's, any other person's might be taken for theirs."""
    if session.home.kind != "user":
        return is_persons(turn.role or turn.speaker)
    own_name = not turn.role and turn.speaker == session.caller.end_user
    return own_name or not (who := turn.role or turn.speaker) or role_in(who) in _USER_ROLES
