"""An application's users: finding one, seeing what is known of them, handing them their data and forgetting them."""

from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote

from starlette.responses import Response

from wellkept.memory.access import users
from wellkept.memory.retrieval import overview, prompt_context, read
from wellkept.model import lines, names
from wellkept.model.administration import User
from wellkept.model.errors import Changed, Invalid, NotFound
from wellkept.model.results import Entry, Note
from wellkept.text.counts import counted
from wellkept.web.import_export import export_response
from wellkept.web.page import page
from wellkept.web.visit import Visit

PAGE = 50
TOKENS = 1000


@page("/users")
def find_users(visit: Visit) -> Response:
    typed, cursor = visit.query.get("q", ""), visit.query.get("cursor")
    application = visit.client_in(visit.application)
    found = application.call(users.list_users, typed.strip(), limit=PAGE, cursor=cursor)
    # An id is compared exactly, but one that was pasted may have brought a space with it.
    exact = (application.for_user(id).call(users.user_info) for id in dict.fromkeys([typed, typed.strip()]) if id)
    first = next(filter(None, exact), None)
    listed = [*([first] if first and not cursor else []), *(it for it in found if it != first)]
    return visit.render("users.html", found=listed, exact=first, next_cursor=found.next_cursor)


@page("/user")
def user(visit: Visit) -> Response:
    it = _user(visit)
    if not visit.info.memory:
        return visit.render("user.html", user=it)
    facts = visit.call(read.list_notes, "knowledge", within=it.space, limit=PAGE, cursor=visit.query.get("cursor"))
    threads = {
        unquote(each.path[len("chat/") :]): each for each in visit.call(overview.tree, "chat") if "/" in each.path
    }
    prompt, tokens = visit.query.get("prompt", "").strip(), visit.number("tokens") or TOKENS
    block = visit.call(prompt_context.context, prompt, tokens=tokens) if prompt else None
    known = {"facts": _whole(visit, facts), "next_cursor": facts.next_cursor, "threads": threads}
    return visit.render("user.html", user=it, block=block, tokens=tokens, **known)


@user.action
def export(visit: Visit) -> Response:
    client = visit.client_in(_user(visit).space)
    return export_response(client, "user-data", as_json=visit.text("format") == "json")


@user.action
def forget(visit: Visit) -> Response:
    """Forget the user whom the page showed. Their id is looked up, since a form could not carry every one exactly."""
    if visit.text("sure").strip().lower() != "forget":
        raise Invalid("nothing was erased. Type the word forget to confirm.")
    application = names.before_holder(visit.space)
    to = visit.url("/users", space=application)
    try:
        it = _user(visit)
    except NotFound:
        return visit.done("That user is forgotten." if visit.is_repeat else "That user was forgotten already.", to=to)
    if visit.text("since") != it.created_at.isoformat():
        raise Changed("nothing was erased, because this user was forgotten and has come back since. Look again.")
    gone = visit.change_in(application, users.forget_user, it.id)
    amounts = f"{counted(gone.notes, 'note')} and {counted(gone.messages, 'message')}"
    return visit.done(f"Forgot the user, with {amounts}. {gone.notice}", to=to)


@page("/user/thread")
def thread(visit: Visit) -> Response:
    it, name = _user(visit), visit.query.get("thread", "")
    found = visit.call(read.list_notes, f"chat/{name}", within=it.space, limit=PAGE, cursor=visit.query.get("cursor"))
    if not found:
        raise NotFound("this user has no such thread. Its messages may have been erased.")
    messages = sorted(_whole(visit, found[::-1]), key=lines.date)  # Those of one moment stay as they were logged.
    return visit.render("thread.html", name=unquote(name), messages=messages, next_cursor=found.next_cursor)


def _user(visit: Visit) -> User:
    if found := visit.call(users.user_info):
        return found
    raise NotFound("this address names no user. Find one under Users.")


def _whole(visit: Visit, found: Sequence[Entry]) -> list[Note]:
    """Return these notes with their texts, but for any that has just gone."""
    notes = []
    for entry in found:
        with suppress(NotFound):
            notes.append(visit.call(read.read, entry.id))
    return notes
