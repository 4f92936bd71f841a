"""The OpenAPI document, made from the routes and the operations' own types."""

import inspect
import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

import msgspec

from wellkept.memory.core import wire
from wellkept.memory.core.operation import Position, Signature
from wellkept.model.administration import LoginAnswer, LoginCode
from wellkept.server import events, login, rest
from wellkept.server.responses import STATUS
from wellkept.server.routes import OPEN_ROUTES, PREFIX, ROUTES

Json = dict[str, Any]

_CONTEXT = [
    ("query", "space", "The space. By default the token's only space, or else `home`."),
    ("query", "user", "Act in the memory of the application's user with this id. The space is the application's."),
    ("header", "Wellkept-Agent", "Act as this agent, with at most a contributor's rights."),
    ("header", "Wellkept-Run", "Act within a run: its id, or a percent-encoded key of your choice."),
]
_IDEMPOTENCY = ("header", "Idempotency-Key", "For a day, the same request with this key gets the first answer again.")
_PRECONDITIONS = [
    ("header", "If-Match", "The ETag that you saw: a note's revision, or the `etag` of another result."),
    ("header", "If-None-Match", "`*`, for something that must not exist yet."),
]

_Reason = msgspec.defstruct("Reason", [("code", Literal[tuple(STATUS)]), ("message", str)])
_Failure = msgspec.defstruct("Failure", [("error", _Reason)])
_Results = msgspec.defstruct("Results", [("items", list[dict[str, Any]])])
_Nothing = msgspec.defstruct("Nothing", [("value", None)])
_After = msgspec.defstruct("events", [("after", Position | None, None)])


class _Route(NamedTuple):
    method: str
    path: str
    signature: Signature
    takes: Any
    gives: Any
    """The type of a successful response, or None for a stream of events."""
    extra: Sequence[tuple[str, str, str]] = ()
    """The place, name and description of each parameter that is not an argument."""
    needs_token: bool = True


@cache
def document() -> Json:
    routes = list(_routes())
    types = [_Failure, *(it for route in routes for it in (route.takes, route.gives))]
    refs, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    ref_of = dict(zip(types, refs, strict=True))
    paths: dict[str, Json] = {}
    for route in routes:
        arguments = components.pop(ref_of[route.takes]["$ref"].rpartition("/")[2])
        path = PREFIX + route.path.replace(":path}", "}")
        paths.setdefault(path, {})[route.method.lower()] = _operation(route, arguments, ref_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Wellkept", "version": version("wellkept")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _routes() -> Iterator[_Route]:
    for method, path, operation in ROUTES:
        signature = operation.signature
        extra = [*_CONTEXT, _IDEMPOTENCY] if operation.writes else [*_CONTEXT]
        if signature.conditions:
            extra += _PRECONDITIONS
        yield _Route(method, path, signature, signature.type, wire.reply_type(signature), extra)
    for method, path, signature in OPEN_ROUTES:
        yield _Route(method, path, signature, signature.type, wire.reply_type(signature), needs_token=False)
    yield _Route("POST", "/batch", Signature(rest.batch, "batch"), rest.Batch, _Results, [*_CONTEXT, _IDEMPOTENCY])
    yield _Route("PUT", "/password", Signature(rest.password, "password"), rest.NewPassword, _Nothing)
    start, finish = Signature(login.start_login, "start_login"), Signature(login.finish_login, "finish_login")
    yield _Route("POST", "/login", start, login.NewLogin, LoginCode, needs_token=False)
    yield _Route("POST", "/login/token", finish, login.LoginSecret, LoginAnswer, needs_token=False)
    yield _Route("GET", "/events", Signature(events.events, "events"), _After, None, _CONTEXT)


def _operation(route: _Route, arguments: Json, ref_of: dict[Any, Json]) -> Json:
    """Return a route's Operation Object, given the schema of its arguments and a reference to each type's schema."""
    fields, required, in_path = arguments["properties"], arguments["required"], re.findall(r"{(\w+)", route.path)
    parameters = []
    for name in list(fields) if route.method in ("GET", "DELETE") else in_path:
        place, schema = "path" if name in in_path else "query", _never_null(fields.pop(name))
        form = {"content": _json(schema)} if schema.get("type") == "object" else {"schema": schema}
        parameters.append({"name": name, "in": place, "required": name in required, **form})
    for place, name, description in route.extra:
        parameters.append({"name": name, "in": place, "description": description, "schema": {"type": "string"}})
    summary, _, more = inspect.cleandoc(route.signature.function.__doc__ or "").partition("\n\n")
    success = _json(ref_of[route.gives]) if route.gives else {"text/event-stream": {}}
    failure = _json(ref_of[_Failure])
    described = {
        "operationId": route.signature.name,
        "summary": summary,
        "description": more,
        "parameters": parameters,
        "responses": {
            "200": {"description": "Done.", "content": success},
            "default": {"description": "A failure. Below status 500, nothing was changed.", "content": failure},
        },
    }
    if fields:
        needed = [name for name in required if name in fields]
        body = {"type": "object", "properties": fields, "required": needed, "additionalProperties": False}
        described["requestBody"] = {"required": bool(needed), "content": _json(body)}
    return described if route.needs_token else {**described, "security": []}


def _never_null(schema: Json) -> Json:
    """Return a schema without null among its options. In a query, a null is a parameter that is left out."""
    options = [it for it in schema.get("anyOf", [schema]) if it != {"type": "null"}]
    return {"anyOf": options} if len(options) > 1 else dict(options[0])


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
