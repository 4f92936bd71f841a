"""A page has one address. GET shows it; POST runs the action that the form names, and a refusal shows it again."""

from collections.abc import Callable
from contextlib import suppress
from hmac import compare_digest

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from wellkept.memory.core import idempotency
from wellkept.model.errors import Changed, Forbidden, Invalid, Unauthenticated, WellkeptError
from wellkept.model.policy import MAX_TEXT
from wellkept.web.visit import Visit

View = Callable[[Visit], Response]

MAX_FIELDS = 2000
ROUTES: list[Route] = []


class Page:
    def __init__(self, view: View, *, signed_in: bool, may_wait: bool = False, limited: bool = False) -> None:
        self.view: Callable[..., Response] = view
        self._signed_in, self._may_wait, self._limited = signed_in, may_wait, limited
        self._actions: dict[str, View] = {}

    def action(self, function: View) -> View:
        """Register a function to handle the forms whose field `do` holds its name."""
        self._actions[function.__name__] = function
        return function

    async def respond(self, request: Request) -> Response:
        visit = Visit(request)
        try:
            if self._limited:
                visit.node.limit_anonymous(request)
            if self._signed_in:
                visit.caller = await visit.authenticate()
            if request.method == "POST" and (response := await self._run_action(visit)):
                return response
            return await visit.node.in_thread(lambda: self.view(visit), writes=self._may_wait)
        except WellkeptError as error:
            if isinstance(error, Unauthenticated) and self._signed_in:
                visit.caller = None
                return RedirectResponse(visit.url("/sign-in", next=visit.here()), 303)
            visit.error = visit.error or error
            return await visit.node.run(_error_page, visit)

    async def _run_action(self, visit: Visit) -> Response | None:
        """Run the form's action, checking CSRF if signed in. On a refusal, set `visit.error` and return None."""
        # A character of a note can be nine bytes of a form.
        limits = {"max_files": MAX_FIELDS, "max_fields": MAX_FIELDS, "max_part_size": 9 * MAX_TEXT}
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
                visit.node.allow_password_attempt(visit.request, who)
            return await visit.node.in_thread(lambda: self._once(action, visit), writes=True)
        except WellkeptError as error:
            visit.error, visit.difference = error, error.difference if isinstance(error, Changed) else ""
            return None
        finally:
            await visit.form.close()

    def _once(self, action: View, visit: Visit) -> Response:
        """Run an action. A form that was done before is no failure, even if its first result cannot be given again."""
        visit.is_repeat = _was_done(visit)
        try:
            return action(visit)
        except WellkeptError:
            visit.is_repeat = _was_done(visit)  # Its twin may have finished in the meantime.
            if not visit.is_repeat:
                raise
        try:
            self.view(visit)
        except WellkeptError:  # It destroyed what the page was about.
            return visit.done(to=visit.url("/", space=None))
        return visit.done()


def _was_done(visit: Visit) -> bool:
    return bool(visit.caller and visit.key and idempotency.was_used(visit.node.database, visit.caller, visit.key))


def page(path: str, *, signed_in: bool = True, may_wait: bool = False, limited: bool = False) -> Callable[[View], Page]:
    """Return a decorator that makes a view the `Page` at a path, by default only for those who are signed in.

    A view that `may_wait` for a writer or another server must say so, or it would take up a thread that is for reads.
    One that is `limited` counts against its address's allowance of sign-ins.
    """

    def add(view: View) -> Page:
        made = Page(view, signed_in=signed_in, may_wait=may_wait, limited=limited)
        ROUTES.append(Route(path, made.respond, methods=["GET", "POST"]))
        return made

    return add


def _error_page(visit: Visit) -> Response:
    """Render `visit.error` within the app's frame, or bare if the frame cannot be shown."""
    with suppress(WellkeptError):
        if visit.caller:
            return visit.render("failure.html", frame="app.html")
    visit.caller = None
    return visit.render("failure.html", frame="bare.html")
