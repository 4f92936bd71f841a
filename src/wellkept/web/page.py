"""A page has one address. GET shows it; POST runs the action that the form names, and a refusal shows it again."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hmac import compare_digest

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from wellkept.memory.access import accounts
from wellkept.memory.core.identity import Caller
from wellkept.model.errors import Forbidden, Invalid, Unauthenticated, WellkeptError
from wellkept.model.policy import MAX_TEXT
from wellkept.web.visit import Visit

View = Callable[[Visit], Response]

MOST_FIELDS = 2000
ROUTES: list[Route] = []


class Page:
    def __init__(self, view: View, *, signed_in: bool) -> None:
        self.view = view
        self._signed_in = signed_in
        self._actions: dict[str, View] = {}

    def action(self, function: View) -> View:
        """What a form does whose field `do` has the function's name."""
        self._actions[function.__name__] = function
        return function

    async def answer(self, request: Request) -> Response:
        visit = Visit(request)
        try:
            if self._signed_in:
                visit.caller = await signed_in(visit)
            if request.method == "POST" and (response := await self._act(visit)):
                return response
            return await visit.node.run(self.view, visit)
        except WellkeptError as error:
            if isinstance(error, Unauthenticated) and self._signed_in:
                visit.caller = None
                return RedirectResponse(visit.url("/sign-in", next=visit.here()), 303)
            visit.error = visit.error or error
            return await visit.node.run(_failure, visit)

    async def _act(self, visit: Visit) -> Response | None:
        # A character of a note can be nine bytes of a form.
        limits = {"max_files": MOST_FIELDS, "max_fields": MOST_FIELDS, "max_part_size": 9 * MAX_TEXT}
        try:
            visit.form = await visit.request.form(**limits)
        except HTTPException as error:
            raise Invalid(f"the form could not be read. {error.detail} Send less at a time.") from None
        try:
            if self._signed_in and not compare_digest(visit.text("csrf").encode(), visit.csrf.encode()):
                raise Forbidden("this form is from an earlier sign-in, so nothing was done. Send it again.")
            if (action := self._actions.get(visit.text("do"))) is None:
                raise Invalid("this page has no such action. Reload it, and try again.")
            if "password" in visit.form:
                who = visit.caller.user if visit.caller else visit.text("name") or visit.query.get("code", "")
                visit.node.admit_guess(visit.request, who)
            return await visit.node.in_thread(partial(action, visit), writes=self._signed_in)
        except WellkeptError as error:
            visit.error = error
            return None
        finally:
            await visit.form.close()


def page(path: str, *, signed_in: bool = True) -> Callable[[View], Page]:
    def add(view: View) -> Page:
        made = Page(view, signed_in=signed_in)
        ROUTES.append(Route(path, made.answer, methods=["GET", "POST"]))
        return made

    return add


async def signed_in(visit: Visit) -> Caller:
    caller = await visit.node.run(accounts.authenticate, visit.node.backend.database, visit.cookie("session"))
    visit.request.scope["principal"] = caller.user
    return caller


def _failure(visit: Visit) -> Response:
    """Within the app's frame, unless that is what cannot be shown."""
    with suppress(WellkeptError):
        if visit.caller:
            return visit.render("failure.html", frame="app.html")
    visit.caller = None
    return visit.render("failure.html", frame="bare.html")
