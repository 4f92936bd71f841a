"""Every page, and what the frame around them needs."""

from dataclasses import replace
from importlib import import_module
from typing import NoReturn

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Match, NoMatchFound, Route, request_response
from starlette.types import Receive, Scope, Send

from wellkept.memory.core.identity import Caller
from wellkept.memory.retrieval import overview
from wellkept.model.errors import NotFound, WellkeptError
from wellkept.server.events import stream
from wellkept.server.responses import json_reply
from wellkept.server.routes import PREFIX
from wellkept.web.page import ROUTES, Page, page, signed_in
from wellkept.web.templating import STATIC, templates
from wellkept.web.visit import Visit

_MODULES = (
    "account",
    "browse",
    "note",
    "editing",
    "review",
    "activity",
    "health",
    "personal",
    "people",
    "policy",
    "import_export",
    "public",
)
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def pages() -> list[BaseRoute]:
    for module in _MODULES:
        import_module(f"wellkept.web.{module}")
    # An address names its edition, so a file can be kept for good.
    forever = {"Cache-Control": "max-age=31536000, immutable"}
    static = [
        Route(f"/static/{it.name}", Response(it.read_bytes(), 200, forever, _TYPES[it.suffix]))
        for it in STATIC.iterdir()
    ]
    return [*ROUTES, Route("/live", _live), *static, _Elsewhere()]


class _Elsewhere(BaseRoute):
    """Any other address that a browser opens. A program gets the API's own refusal."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        browsing = scope.get("method") == "GET" and "text/html" in Headers(scope=scope).get("accept", "")
        return Match.FULL if browsing and not scope["path"].startswith(PREFIX) else Match.NONE, {}

    def url_path_for(self, name: str, /, **path_params: object) -> NoReturn:
        raise NoMatchFound(name, path_params)

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        await request_response(Page(_nothing, signed_in=False).answer)(scope, receive, send)


def _nothing(_: Visit) -> Response:
    raise NotFound("there is no page at this address.")


def waiting(visit: Visit) -> int:
    try:
        return visit.call(overview.queue).pending
    except WellkeptError:
        return 0


@page("/live/count")
def count(visit: Visit) -> Response:
    return json_reply({"pending": waiting(visit)})


async def _live(request: Request) -> Response:
    visit = Visit(request)

    async def caller() -> Caller:
        return replace(await signed_in(visit), space=visit.query.get("space"))

    return await stream(visit.node, caller, None)


templates.globals |= {"waiting": waiting, "places": lambda visit: visit.call(overview.places)}
