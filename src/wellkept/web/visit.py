"""One request from a browser: who is asking, what they typed, and the ways to answer."""

import hashlib
import re
import secrets
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from textwrap import shorten
from typing import ParamSpec, Protocol, TypeVar
from urllib.parse import quote, unquote, urlencode, urlsplit

from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from wellkept.api.client import Client
from wellkept.memory.access import spaces, tokens, users
from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call, Operation
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.memory.retrieval import overview
from wellkept.model import names, user_labels
from wellkept.model.administration import Identity, SpaceInfo
from wellkept.model.errors import Invalid, NotFound, WellkeptError
from wellkept.model.nouns import Role
from wellkept.server.node import node_of
from wellkept.server.responses import STATUS
from wellkept.web.templating import templates

P = ParamSpec("P")
R = TypeVar("R")

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; frame-ancestors 'none'"
)
MAX_NOTICE = 400
"""Characters of a notice, which travels in a cookie."""
_MONTH = 30 * 24 * 3600
_OWN_PAGE = re.compile(r"(?a)/(?!/)[\w/.~-]*(\?[!-~]*)?")


class Placed(Protocol):
    """Any result that says which note it is about."""

    @property
    def id(self) -> str: ...
    @property
    def space(self) -> str: ...
    @property
    def path(self) -> str: ...


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.node = node_of(request)
        self.query = {name: value for name, value in request.query_params.items() if value}
        self.form = FormData()
        self.caller: Caller | None = None
        self.error: WellkeptError | None = None
        """Why the form was refused. The page is shown again, with what was typed."""
        self.is_repeat = False
        """The form has been done before, and gets its first result again."""
        self.difference = ""
        """A diff from what the refused form showed to what there is now."""
        self.leads_away = False
        """The page's forms may end at another site, which a browser otherwise refuses."""
        self._user_ids: dict[str, str | None] = {}

    @cached_property
    def space(self) -> str:
        """The space in the address, or else the shared one last looked at, or else the first, or else `@me`."""
        if "space" in self.query:
            return self.query["space"]
        if (last := self.cookie("space")) and not names.is_own(last):
            with suppress(NotFound, Invalid):
                if any(it.name == last and it.open for it in self.client_in(last).call(overview.places_near)):
                    return last
        first = self.client_in(names.ROOT).call(overview.places, shared=True, limit=1)
        return first[0].name if first else names.ME

    @cached_property
    def near(self) -> list[overview.Place]:
        return self.call(overview.places_near)

    def is_open(self, space: str) -> bool:
        """Whether the visitor has a role in a space that they can read, and does not only inherit from it."""
        near = self.near if space == self.info.name else self.client_in(space).call(overview.places_near)
        return all(it.open for it in near if it.name == space)

    @cached_property
    def info(self) -> SpaceInfo:
        return self.call(spaces.info)

    @property
    def in_user(self) -> bool:
        """Whether the current space is that of an application's user."""
        return names.is_user(self.space)

    @property
    def application(self) -> str:
        """The current space or, in a user's, their application's."""
        return names.before_holder(self.space) if self.in_user else self.info.name

    @cached_property
    def has_users(self) -> bool:
        """Whether the `application` has any users, and the visitor may list them."""
        with suppress(WellkeptError):
            return self.can("contributor") and bool(self.client_in(self.application).call(users.list_users, limit=1))
        return False

    def user_id(self, space: str) -> str | None:
        """Return the id of the user whose space this is, or None if there is none that the visitor may know."""
        if space not in self._user_ids and names.is_user(space):
            self._user_ids[space] = None
            with suppress(WellkeptError):
                found = self.client_in(space).call(users.user_info)
                self._user_ids[space] = found.id if found else None
        return self._user_ids.get(space)

    def place(self, space: str) -> str:
        """Return what to call a space."""
        return user_labels.place(space, self.user_id(space))

    @cached_property
    def me(self) -> Identity:
        return self.client_in(names.ROOT).call(tokens.whoami)

    @property
    def csrf(self) -> str:
        """The token that forms send back. Only a page that was served to this session can know it."""
        return hashlib.sha256(f"form {self.cookie('session')}".encode()).hexdigest()

    async def authenticate(self) -> Caller:
        """Return whoever holds the session cookie, or raise `Unauthenticated`."""
        return await self.node.authenticate(self.request, self.cookie("session"))

    @cached_property
    def nonce(self) -> str:
        """What this page's forms send as `once`, so that a repeat can be told from a second wish for the same."""
        return secrets.token_hex(16)

    @property
    def key(self) -> str | None:
        """The idempotency key of the form that was sent: the same only for the same fields from the same page."""
        sent = [(name, value) for name, value in self.form.multi_items() if isinstance(value, str)]
        return repr([self.request.url.path, sent]) if self.text("once") else None

    def info_of(self, space: str | None) -> SpaceInfo:
        return self.info if space in (None, self.info.name) else self.client_in(str(space)).call(spaces.info)

    def can(self, role: str, space: str | None = None) -> bool:
        """Whether the visitor has at least a role, by default here. It only hides controls: operations enforce it."""
        return Role[self.info_of(space).role.upper()] >= Role[role.upper()]

    def client_in(self, space: str, agent: str | None = None) -> Client:
        assert self.caller is not None
        return self.node.client(replace(self.caller, space=space, agent=agent))

    def call(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run an operation that changes nothing, as the visitor and in the current space."""
        return self.client_in(self.space).call(operation, *args, **kwargs)

    def change(self, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Make a form's one change in the current space, as `change_in` does."""
        return self.change_in(self.space, operation, *args, **kwargs)

    def change_in(self, space: str, operation: Operation[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Make a form's one change: once at most, and only if what the form names as `seen` is still so.

        That is a revision, a count or ETags, and becomes the operation's own precondition.
        """
        arguments = dict(operation(*args, **kwargs).arguments)
        if "seen" in self.form:
            arguments |= operation.signature.precondition(self.words("seen"))
        result: R = self.client_in(space).execute([Call(operation, arguments)], self.key)[0]
        return result

    def text(self, name: str) -> str:
        """Return a field of the form, or "". The CRLF that a browser sends for each line end becomes LF."""
        value = self.form.get(name, "")
        return value.replace("\r\n", "\n") if isinstance(value, str) else ""

    def words(self, name: str) -> list[str]:
        """Return the words of all the form's fields of one name."""
        return " ".join(it for it in self.form.getlist(name) if isinstance(it, str)).split()

    def number(self, name: str) -> int | None:
        """Return a whole number from the form or else the query, or None if neither has it."""
        given = self.text(name) or self.query.get(name)
        if given and not (given.isascii() and given.isdigit() and len(given) < 10):
            raise Invalid(f"{name} is not a number. Go back, and follow the link again.")
        return int(given) if given else None

    def typed(self, name: str, otherwise: object = "", *, action: str | None = None) -> object:
        """Return what was typed in a field if the form (of `action`, if given) was refused, or else `otherwise`."""
        return self.text(name) if self.error and action in (None, self.text("do")) else otherwise

    def url(self, page: str, /, **query: object) -> str:
        """Return a page's address, without empty parameters, in the current space unless `space` is given or None."""
        if self.caller and "space" not in query:
            query = {"space": self.space, **query}
        given = urlencode({name: value for name, value in query.items() if value}, safe="/@:")
        return urlsplit(self.node.url).path + page + (given and f"?{given}")

    def note_url(self, note: Placed, page: str = "/note", /, *, by_id: bool = False, **query: object) -> str:
        """Return the address of a note's page. One that is inherited or personal opens within the current space."""
        in_view = note.space in (*names.lineage(self.info.name)[1:], names.own_space(self.me.name))
        in_view = in_view and not self.in_user  # From there, a note of the application's would have no history.
        prefix = f"{note.space}:" if in_view and note.space != self.info.name and not by_id else ""
        path = note.id if by_id else prefix + note.path
        return self.url(page, space=self.space if in_view else note.space, path=path, **query)

    def here(self, **changes: object) -> str:
        """Return this page's address, with changes to its query and without its cursor."""
        return self.url(self.request.url.path, **{**self.query, "cursor": None, **changes})

    def render(self, template: str, /, **context: object) -> Response:
        """Return a page with the status of `error`, if any. It uses up the notice, and remembers a shared space."""
        notice, _, undo = self.cookie("notice").partition("\n")
        message = self.error and safe_to_show(self.error.message)
        html = templates.get_template(template).render(
            context, visit=self, url=self.url, query=self.query, notice=notice, undo=undo, error=message
        )
        status = STATUS[self.error.code] if self.error else 200
        policy = CONTENT_SECURITY_POLICY + ("" if self.leads_away else "; form-action 'self'")
        response = HTMLResponse(html, status, {"Content-Security-Policy": policy})
        if notice:
            self.set_cookie(response, "notice", "")
        if self.caller and "space" in self.query and not self.error and not names.holder_of(self.space):
            self.set_cookie(response, "space", names.before_holder(self.space) or self.space)
        return response

    def done(self, notice: str = "", *, to: str | None = None, undo: str | None = None) -> Response:
        """Redirect after a change, here or `to` a page, which shows the notice and offers to undo the run `undo`."""
        notice = f"That was done already. {notice}" if self.is_repeat else notice
        if self.request.headers.get("prefer") == "return=minimal":  # A script sent the form, and stays on its page.
            return HTMLResponse(templates.get_template("notice.html").render(url=self.url, notice=notice, undo=undo))
        response = RedirectResponse(to or self.here(), 303)
        self.set_cookie(
            response, "notice", notice and f"{shorten(notice, MAX_NOTICE, placeholder='…')}\n{undo or ''}", 60
        )
        return response

    def start_session(self, token: str, wanted: str, notice: str = "") -> Response:
        """Sign the browser in, and redirect it to the `wanted` page if that is one of this server's, or else home."""
        home = self.url("/", space=self.query.get("space"))
        response = self.done(notice, to=wanted if _OWN_PAGE.fullmatch(wanted) else home)
        self.set_cookie(response, "session", token)
        return response

    def cookie(self, name: str) -> str:
        return unquote(self.request.cookies.get(self._cookie_name(name), ""))

    def set_cookie(self, response: Response, name: str, value: str, seconds: int = _MONTH) -> None:
        """Set a cookie or, for an empty value, delete it."""
        secure = self.node.url.startswith("https://") and self.request.url.netloc == urlsplit(self.node.url).netloc
        response.set_cookie(
            self._cookie_name(name), quote(value, ""), seconds if value else 0, secure=secure, httponly=True
        )

    def _cookie_name(self, name: str) -> str:
        """Return a cookie's name with the port in it, since servers on one host share its cookies."""
        return f"wellkept_{name}_{self.request.url.port or ''}".rstrip("_")


def attachment(name: str) -> dict[str, str]:
    """Return the headers that make a browser save a response as a file of that name."""
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, '')}"}
