"""An application's users: listing them, forgetting one, and giving one a token. Each has a space of their own."""

from contextlib import suppress
from datetime import timedelta
from typing import Annotated

from msgspec import Meta

from wellkept.memory.access.tokens import describe
from wellkept.memory.core import Cursor, PageSize, Session, reads, writes
from wellkept.model import names
from wellkept.model.administration import Forgotten, NewToken, User
from wellkept.model.errors import Forbidden, Invalid
from wellkept.model.nouns import Role, Space, Token
from wellkept.model.results import Page
from wellkept.model.times import now, parse_expiry
from wellkept.store import idempotency, spaces, tokens, users

LONGEST_TOKEN = timedelta(days=1)

Words = Annotated[str, Meta(max_length=names.MAX_USER_ID, pattern=r"^[^\x00]*$")]


@reads("list_users", "search limit cursor", route="GET /users")
def list_users(
    session: Session, search: Words = "", *, limit: PageSize = 100, cursor: Cursor | None = None
) -> Page[User]:
    """List this application's users, newest first: all of them, or those whose id holds `search`."""
    return users.page(session.db, _application(session, "list users"), search, limit, cursor)


@reads("user_info")
def user_info(session: Session) -> User | None:
    """Return the user in whose memory the request is made, or None if it is in nobody's or they are not known."""
    session.actor.require(Role.READER, session.home, "read")
    return users.find(session.db, session.home)


@writes("forget_user", "id", route="DELETE /users", erases=True, clears_replies=True, reads_exposure=True)
def forget_user(session: Session, id: str) -> Forgotten:
    """Erase a user for good: their notes and messages with all history, their tokens, and their id.

    The audit trail keeps who did what and when, but not for whom. Forgetting someone who is not known does nothing.
    """
    user = forget(session, names.user_space(_trusted_application(session, "forget users").name, id))
    for trace in (names.user_part(id), id) if user else ():  # The application may have had another name.
        idempotency.clear_replies(session.db, trace)
    notes, messages = (user.notes, user.messages) if user else (0, 0)
    return Forgotten(notes=notes, messages=messages, notice=session.db.database.erase_notice)


@writes("user_token", "id expires", route="POST /users/token", confidential=True, concurrent=True)
def user_token(session: Session, id: str, *, expires: str = "1h") -> NewToken:
    """Make a token that reaches one user's memory and reads the application's knowledge, and does nothing else.

    It `expires` within a day, after a span such as `15min`. It ends sooner with the token that made it, with your role,
    or when the user is forgotten.
    """
    application, parent = _trusted_application(session, "make tokens for users"), session.caller.token
    if parent and parent.run:
        raise Forbidden("a run's token makes no other. Use the application's own.")
    expiry = None
    with suppress(Invalid):
        expiry = parse_expiry(expires)
    if not (expiry and now() < expiry <= now() + LONGEST_TOKEN):
        raise Invalid("a user's token lasts a day at most. Give a span such as 15min or 8h.")
    with session.for_user(application, id):
        space = session.save(session.home)
    token = Token(
        purpose="user",
        principal=session.actor.launcher.name,
        spaces=(space.name,),
        role=Role.CONTRIBUTOR,
        personal=False,
        expires=min(expiry, parent.expires or expiry) if parent else expiry,
        maker=session.token_maker,
    )
    token, value = tokens.add(session.db, token, parent=parent)
    session.record("token.create", space, detail=f"{token.principal} id={token.uuid[:8]}")
    return NewToken(**vars(describe(session.db, token)), token=value)


def forget(session: Session, name: str) -> User | None:
    """Erase the user whose space has this name, and return what they had, or None if there is no such user."""
    db = session.db
    for space in session.existing([name]):
        user = users.find(db, space)
        assert user is not None
        users.remove_traces(db, space, user.id)
        spaces.remove(db, space)
        detail = f"notes={user.notes} messages={user.messages}"
        session.record("user.forget", session.space(names.before_holder(name)), detail=detail)
        db.needs_scrub = True
        return user
    return None


def _application(session: Session, doing: str) -> Space:
    """Return the space whose users the request is about, if the caller is a contributor there."""
    name = session.home.name
    space = session.space(names.before_holder(name)) if names.is_user(name) else session.home
    session.actor.require(Role.CONTRIBUTOR, space, doing)
    names.check_application(name)
    return space


def _trusted_application(session: Session, doing: str) -> Space:
    if session.actor.untrusted:
        raise Forbidden(f"an untrusted run may not {doing}. Do this outside the run.")
    return _application(session, doing)
