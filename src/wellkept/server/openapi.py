"""The OpenAPI document, made from the routes and the operations' own types."""

import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any, Literal

import msgspec

from wellkept.memory.core import wire
from wellkept.memory.core.operation import Position
from wellkept.server import events, rest
from wellkept.server.responses import STATUS
from wellkept.server.routes import OPEN_ROUTES, PREFIX, ROUTES

Json = dict[str, Any]

_CONTEXT = [
    ("query", "space", "The space. By default the token's only space, or else `home`."),
    ("header", "Wellkept-Agent", "Act as this agent, with at most a contributor's rights."),
    ("header", "Wellkept-Run", "Act within a run: its id, or a percent-encoded key of your choice."),
]
_ONCE = ("header", "Idempotency-Key", "For a day, the same request with this key gets the first answer again.")
_PRECONDITIONS = [
    ("header", "If-Match", "The revision that the note must be at, as its ETag gave it."),
    ("header", "If-None-Match", "`*`, for a note that must not exist yet."),
]

_Problem = msgspec.defstruct("Problem", [("code", Literal[tuple(STATUS)]), ("message", str)])
_Failure = msgspec.defstruct("Failure", [("error", _Problem)])
_Results = msgspec.defstruct("Results", [("items", list[dict[str, Any]])])
_Nothing = msgspec.defstruct("Nothing", [("value", None)])
_After = msgspec.defstruct("events", [("after", Position | None, None)])


@dataclass(frozen=True)
class _Described:
    method: str
    path: str
    name: str
    function: Callable[..., Any]
    takes: Any
    gives: Any
    """None for a stream of events."""
    extra: list[tuple[str, str, str]] | None
    """None for a route that needs no token."""


@cache
def document() -> Json:
    routes = list(_routes())
    types = [it for route in routes for it in (route.takes, route.gives)]
    (failure, *refs), components = msgspec.json.schema_components(
        [_Failure, *types], ref_template="#/components/schemas/{name}"
    )
    paths: dict[str, Json] = {}
    for route, takes, gives in zip(routes, refs[::2], refs[1::2], strict=True):
        path = PREFIX + route.path.replace(":path}", "}")
        arguments = components.pop(takes["$ref"].rpartition("/")[2])
        paths.setdefault(path, {})[route.method.lower()] = _operation(route, path, arguments, gives, failure)
    return {
        "openapi": "3.1.0",
        "info": {"title": "Wellkept", "version": version("wellkept")},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _routes() -> Iterator[_Described]:
    for route in ROUTES:
        operation, signature = route.operation, route.operation.signature
        extra = [*_CONTEXT, _ONCE] if operation.writes else [*_CONTEXT]
        if "if_revision" in signature.type.__struct_fields__:
            extra += _PRECONDITIONS
        gives = wire.reply_type(signature)
        yield _Described(route.method, route.path, signature.name, signature.function, signature.type, gives, extra)
    for method, path, it in OPEN_ROUTES:
        yield _Described(method, path, it.name, it.function, it.type, wire.reply_type(it), None)
    yield _Described("POST", "/batch", "batch", rest.batch, rest.Batch, _Results, [*_CONTEXT, _ONCE])
    yield _Described("PUT", "/password", "password", rest.password, rest.NewPassword, _Nothing, [])
    yield _Described("GET", "/events", "events", events.events, _After, None, _CONTEXT)


def _operation(route: _Described, path: str, arguments: Json, gives: Json, failure: Json) -> Json:
    fields, required, in_path = dict(arguments["properties"]), arguments["required"], re.findall(r"{(\w+)}", path)
    as_parameters = list(fields) if route.method in ("GET", "DELETE") else in_path
    parameters = [
        {
            "name": name,
            "in": "path" if name in in_path else "query",
            "required": name in required,
            "schema": _never_null(fields.pop(name)),
        }
        for name in as_parameters
    ] + [
        {"name": name, "in": place, "description": description, "schema": {"type": "string"}}
        for place, name, description in route.extra or ()
    ]
    summary, _, more = inspect.cleandoc(route.function.__doc__ or "").partition("\n\n")
    success = _json(gives) if route.gives else {"text/event-stream": {}}
    described = {
        "operationId": route.name,
        "summary": summary,
        "description": more,
        "parameters": parameters,
        "responses": {
            "200": {"description": "Done.", "content": success},
            "default": {"description": "A failure. Below status 500, nothing was changed.", "content": _json(failure)},
        },
    }
    if fields:
        needed = [name for name in required if name in fields]
        body = {"type": "object", "properties": fields, "required": needed, "additionalProperties": False}
        described["requestBody"] = {"required": bool(needed), "content": _json(body)}
    return described | ({"security": []} if route.extra is None else {})


def _never_null(schema: Json) -> Json:
    """In a query, a null is a parameter that is left out."""
    (only, *others) = [it for it in schema.get("anyOf", [schema]) if it != {"type": "null"}]
    return {"anyOf": [only, *others]} if others else dict(only)


def _json(schema: Json) -> Json:
    return {"application/json": {"schema": schema}}
