"""The application: every route, behind one middleware."""

from collections.abc import Sequence

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from wellkept.memory.core import confinement
from wellkept.memory.history import feed
from wellkept.model.errors import Invalid, NotFound, Unavailable
from wellkept.server import login, metrics, openapi, rest
from wellkept.server.events import events
from wellkept.server.listeners import Listeners
from wellkept.server.mcp import mcp
from wellkept.server.middleware import RequestMiddleware
from wellkept.server.node import Node, node_of
from wellkept.server.oauth import routes as oauth
from wellkept.server.responses import error_response, json_response
from wellkept.server.routes import OPEN_ROUTES, PREFIX, ROUTES


def create_app(node: Node, pages: Sequence[BaseRoute] = ()) -> Starlette:
    """Return the ASGI application: the API, and any `pages` of the web app."""
    routes = [
        Route(f"{PREFIX}/batch", rest.batch, methods=["POST"]),
        *(Route(PREFIX + path, rest.operation_endpoint(it), methods=[method]) for method, path, it in ROUTES),
        *(Route(PREFIX + path, rest.open_endpoint(it), methods=[method]) for method, path, it in OPEN_ROUTES),
        Route(f"{PREFIX}/password", rest.password, methods=["PUT"]),
        Route(f"{PREFIX}/login", login.start_login, methods=["POST"]),
        Route(f"{PREFIX}/login/token", login.finish_login, methods=["POST"]),
        Route(f"{PREFIX}/events", events),
        Route(f"{PREFIX}/openapi.json", lambda _: json_response(openapi.document())),
        Route("/mcp", mcp, methods=["POST"]),
        *oauth.ROUTES,
        Route("/healthz", _health),
        Route("/readyz", _readiness),
        Route("/metrics", _metrics),
        *pages,
    ]
    app = Starlette(routes=routes, exception_handlers={HTTPException: _no_route})
    app.add_middleware(RequestMiddleware, node)
    app.router.redirect_slashes = False
    app.state.node, app.state.listeners = node, Listeners(node)
    return app


async def _health(_: Request) -> Response:
    return json_response({"status": "ok"})


async def _readiness(request: Request) -> Response:
    node = node_of(request)
    if node.stopping:
        raise Unavailable("this node is stopping. Use another.")
    await node.run(feed.newest, node.database)
    return json_response({"status": "ok"})


async def _metrics(request: Request) -> Response:
    confinement.check_operation(await node_of(request).caller(request), "metrics")
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    kind = NotFound if error.status_code == 404 else Invalid
    message = f"{error.detail.lower().rstrip('.')}. {PREFIX}/openapi.json lists the routes."
    # Starlette names only the methods of the first route that has the path.
    here = [it for it in request.app.routes if isinstance(it, Route) and it.path_regex.match(request.scope["path"])]
    allowed = ", ".join(sorted({method for it in here for method in it.methods or ()} - {request.method}))
    return error_response(kind(message), error.status_code, {"Allow": allowed} if error.status_code == 405 else None)
