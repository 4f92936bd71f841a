"""Results and failures as HTTP: the same JSON as the command line's, with a status to match."""

import msgspec
from starlette.requests import HTTPConnection
from starlette.responses import Response

from wellkept.api.remedies import Remedies
from wellkept.api.remote_backend import USER_AGENT
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.model.errors import WellkeptError
from wellkept.server.rate_limits import RateLimited
from wellkept.server.routes import PREFIX

STATUS = {
    "invalid": 400,
    "unauthenticated": 401,
    "forbidden": 403,
    "memory_off": 403,
    "not_found": 404,
    "conflict": 409,
    "full": 409,
    "too_large": 413,
    "credential": 422,
    "instruction": 422,
    "unavailable": 503,
}


def remedies_for(request: HTTPConnection) -> Remedies:
    """Return the wording for a request: the REST API's, but not for pages, MCP or Wellkept's own client."""
    path, query = request.scope["path"], request.query_params
    # Its earlier versions send batches with no User-Agent.
    is_own = request.headers.get("user-agent", USER_AGENT if path == f"{PREFIX}/batch" else "") == USER_AGENT
    if is_own or not path.startswith(f"{PREFIX}/"):
        return Remedies(None)
    space = query.get("space")
    return Remedies("rest", space, "user" in query, request.scope.get("arguments", ()))


def json_response(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")


def error_response(error: WellkeptError, status: int | None = None, headers: dict[str, str] | None = None) -> Response:
    """Return an error as JSON, by default with the status of its code. `RateLimited` is always 429."""
    if isinstance(error, RateLimited):
        status, headers = 429, {"Retry-After": str(error.seconds)}
    elif error.code == "unauthenticated":
        headers = headers or {"WWW-Authenticate": "Bearer"}
    body = {"error": {"code": error.code, "message": safe_to_show(error.message)}}
    return json_response(body, status or STATUS[error.code], headers)
