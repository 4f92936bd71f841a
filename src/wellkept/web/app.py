"""The web app's routes, and the data for the frame around every page."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Match, Route, request_response
from starlette.types import Receive, Scope, Send

from wellkept.memory.retrieval import overview
from wellkept.model.errors import NotFound, WellkeptError
from wellkept.server.events import stream
from wellkept.server.responses import json_response
from wellkept.server.routes import PREFIX
from wellkept.web.page import ROUTES, Page, page
from wellkept.web.templating import STATIC, templates
from wellkept.web.visit import Visit

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def pages() -> list[BaseRoute]:
    """Return every route of the web app. A module adds its pages to `ROUTES` when it is imported."""
    for module in iter_modules([str(Path(__file__).parent)]):
        import_module(f"wellkept.web.{module.name}")
    # A static file's address holds `static_version`, so the file can be cached for good.
    forever = {"Cache-Control": "max-age=31536000, immutable"}
    static = [
        Route(f"/static/{it.name}", Response(it.read_bytes(), 200, forever, _MEDIA_TYPES[it.suffix]))
        for it in STATIC.iterdir()
    ]
    return [*ROUTES, Route("/live", _live_events), *static, _NotFoundRoute()]


class _NotFoundRoute(BaseRoute):
    """The 404 page, for any other address that a browser opens. A program gets the API's own error."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        browsing = scope.get("method") == "GET" and "text/html" in Headers(scope=scope).get("accept", "")
        return Match.FULL if browsing and not scope["path"].startswith(PREFIX) else Match.NONE, {}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await request_response(Page(_not_found, signed_in=False).respond)(scope, receive, send)


def _not_found(_: Visit) -> Response:
    raise NotFound("there is no page at this address.")


def pending_count(visit: Visit) -> int:
    try:
        return visit.client_in(visit.application).call(overview.queue).pending
    except WellkeptError:
        return 0


@page("/live/count")
def live_count(visit: Visit) -> Response:
    return json_response({"pending": pending_count(visit)})


async def _live_events(request: Request) -> Response:
    visit = Visit(request)
    return await stream(request, replace(await visit.authenticate(), space=visit.query.get("space")), None)


templates.globals |= {"pending_count": pending_count}
