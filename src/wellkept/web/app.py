"""Every page, and what the frame around them needs."""

from dataclasses import replace
from importlib import import_module

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Route

from wellkept.memory import overview
from wellkept.memory.identity import Caller
from wellkept.model.errors import WellkeptError
from wellkept.server.events import stream
from wellkept.server.replies import json_reply
from wellkept.web.page import ROUTES, page, signed_in
from wellkept.web.templating import STATIC, templates
from wellkept.web.visit import Visit

_MODULES = ("account", "browse", "note", "editing", "review", "activity", "personal", "people", "policy", "public")


def pages() -> list[BaseRoute]:
    for module in _MODULES:
        import_module(f"wellkept.web.{module}")
    # An address names its edition, so a file can be kept for good.
    forever = {"Cache-Control": "max-age=31536000, immutable"}
    static = [Route(f"/static/{it.name}", FileResponse(it, headers=forever)) for it in STATIC.iterdir()]
    return [*ROUTES, Route("/live", _live), *static]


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
