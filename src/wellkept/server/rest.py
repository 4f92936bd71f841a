"""REST endpoints: each gathers a request's arguments, calls one operation and replies."""

import re
from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace
from functools import cache
from typing import Annotated, Any

import msgspec
from msgspec import inspect
from starlette.requests import Request
from starlette.responses import Response

from wellkept.api.client import Client
from wellkept.api.local_backend import MAX_BATCH
from wellkept.local.project import NO_PROJECT
from wellkept.memory.access import accounts
from wellkept.memory.catalog import OPERATIONS
from wellkept.memory.core import wire
from wellkept.memory.core.idempotency import KeyUsed
from wellkept.memory.core.operation import Call, Operation, Signature
from wellkept.memory.core.outcomes import checked_input
from wellkept.model.errors import Conflict, Invalid, NotFound, TooLarge, quoted
from wellkept.model.etags import ABSENT
from wellkept.model.names import space_name
from wellkept.server.node import node_of
from wellkept.server.responses import error_response, json_response, remedies_for
from wellkept.server.routes import DEFAULT_LIMIT

Endpoint = Callable[[Request], Awaitable[Response]]

_MAX_INLINE_PARSE = 65_536
"""Bytes of a batch that is parsed on the event loop, since that is quicker than handing it to a thread."""


class Step(msgspec.Struct, forbid_unknown_fields=True):
    operation: str
    arguments: dict[str, Any] = {}


class Batch(msgspec.Struct, forbid_unknown_fields=True):
    """`project` is the space to use if none is named. The first write makes it, with review on if `project_review`.

    The notes of the spaces `beside` it are in view too, for a caller who may read them. `user` is as in the query.
    """

    calls: Annotated[list[Step], msgspec.Meta(min_length=1, max_length=MAX_BATCH)]
    project: str | None = NO_PROJECT.space
    project_review: bool = False
    beside: Annotated[tuple[str, ...], msgspec.Meta(max_length=20)] = ()
    user: str | None = None


def operation_endpoint(operation: Operation[..., Any]) -> Endpoint:
    signature = operation.signature
    names = signature.type.__struct_fields__

    async def endpoint(request: Request) -> Response:
        node = node_of(request)
        precondition: dict[str, object] = {}
        try:
            async with node.calling(request) as caller:
                given = await _arguments(request, signature, without=("space", "user"))
                if "cursor" in names and given.get("limit") is None:
                    given["limit"] = DEFAULT_LIMIT
                given |= (precondition := _precondition(request, signature))
                (result,) = await _execute(request, node.client(caller), [Call(operation, signature.parse(given))])
        except Conflict as error:
            status = 412 if precondition and not isinstance(error, KeyUsed) else None
            return error_response(remedies_for(request).in_error(error), status)
        etag = getattr(result, "revision", None) or getattr(result, "etag", None)
        return json_response(wire.reply(signature, result), headers={"ETag": f'"{etag}"'} if etag else None)

    return endpoint


def open_endpoint(signature: Signature) -> Endpoint:
    """Return the endpoint for a function of the database that needs no token. Tries at a password are limited."""

    async def endpoint(request: Request) -> Response:
        node, given = node_of(request), signature.parse(await _arguments(request, signature))
        if given.get("password") is not None:
            node.allow_password_attempt(request, given["name"] if "name" in given else given["code"])
        elif request.method == "POST":
            node.limit_anonymous(request)
        result = await node.in_thread(lambda: signature.invoke(node.database, given), writes=request.method == "POST")
        return json_response(wire.reply(signature, result))

    return endpoint


class NewPassword(msgspec.Struct, forbid_unknown_fields=True):
    new: accounts.Text
    old: accounts.Text | None = None


async def password(request: Request) -> Response:
    """Set your password. If you have one, give it as `old`."""
    node = node_of(request)
    caller, given = await node.caller(request), decode(await request.body(), NewPassword)
    node.allow_password_attempt(request, caller.user)
    await node.in_thread(lambda: accounts.change_password(node.database, caller, given.new, given.old), writes=True)
    return json_response({"value": None})


async def batch(request: Request) -> Response:
    """Make several changes in one transaction, or one call of any kind. An operation is named by its `operationId`."""
    node = node_of(request)
    async with node.calling(request) as caller:
        body = await request.body()
        asked, calls = _parse_batch(body) if len(body) < _MAX_INLINE_PARSE else await node.run(_parse_batch, body)
        project = caller.project if asked.project == NO_PROJECT.space else asked.project
        beside = tuple(map(space_name, asked.beside))
        caller = caller if asked.user is None else replace(caller, end_user=asked.user)
        client = node.client(replace(caller, project=project, project_review=asked.project_review, beside=beside))
        # Wellkept's own client sends batches, and takes fingerprints and starts capture on its own machine.
        client = replace(client, has_files=False, captures=False)
        results = await _execute(request, client, calls)
    replies = [wire.reply(call.operation.signature, it) for call, it in zip(calls, results, strict=True)]
    return json_response({"items": replies})


async def _execute(request: Request, client: Client, calls: list[Call]) -> list[Any]:
    if sum(len(it.arguments.get("messages") or it.arguments.get("drafts") or ()) for it in calls) > MAX_BATCH:
        raise TooLarge(f"a request takes up to {MAX_BATCH} messages or notes. Send it in parts.")
    key, writes = request.headers.get("idempotency-key"), any(it.operation.may_wait for it in calls)
    request.scope["arguments"] = [value for it in calls for value in it.arguments.values()]
    in_result = remedies_for(request).in_result
    return await node_of(request).in_thread(lambda: list(map(in_result, client.execute(calls, key))), writes=writes)


def _parse_batch(body: bytes) -> tuple[Batch, list[Call]]:
    asked = decode(body, Batch)
    calls = []
    for step in asked.calls:
        if (operation := OPERATIONS.get(step.operation)) is None:
            raise NotFound(f"this server has no operation {quoted(step.operation)}. It may be older than the client.")
        calls.append(Call(operation, operation.signature.parse(step.arguments)))
    if len(calls) > 1 and not all(call.operation.writes for call in calls):
        raise Invalid("a batch of several calls takes only changes. Send each read by itself.")
    return asked, calls


async def _arguments(request: Request, signature: Signature, without: Collection[str] = ()) -> dict[str, Any]:
    """Return the arguments in a request's query, JSON body and path, leaving out the query parameters `without`."""
    query = request.query_params
    given = {name: _from_query(signature, name, query.getlist(name)) for name in query if name not in without}
    body = b"" if request.method in ("GET", "HEAD", "DELETE") else await request.body()
    return {**given, **decode(body or b"{}", dict[str, Any]), **request.path_params}


def _from_query(signature: Signature, name: str, values: list[str]) -> object:
    """Return a parameter's value. A list is given by repeating the parameter, and an object as JSON."""
    kinds = _kinds(signature).get(name, ())
    if inspect.ListType in kinds:
        return values
    if len(set(values)) > 1:
        raise Invalid(f"the query has {quoted(name)} more than once, and this route takes one. Ask for each apart.")
    return decode(values[0].encode(), dict[str, Any], name) if inspect.DictType in kinds else values[0]


@cache
def _kinds(signature: Signature) -> dict[str, set[type]]:
    """Return, for each argument, the kinds of value that it takes."""

    def of(it: inspect.Type) -> set[type]:
        if isinstance(it, inspect.Metadata):
            return of(it.type)
        return {kind for each in it.types for kind in of(each)} if isinstance(it, inspect.UnionType) else {type(it)}

    return {it.name: of(inspect.type_info(it.type)) for it in msgspec.structs.fields(signature.type)}


def decode(body: bytes, kind: Any, what: str = "the body") -> Any:
    with checked_input():
        try:
            return msgspec.json.decode(body.decode("utf-8-sig"), type=kind)
        except (ValueError, RecursionError) as error:
            raise Invalid(f"{what} is not the JSON object that this route takes: {error}. Correct it.") from None


def _precondition(request: Request, signature: Signature) -> dict[str, object]:
    """Return the argument that If-Match or If-None-Match stands for, or none without them or on a GET or HEAD."""
    match, none_match = request.headers.get("if-match"), request.headers.get("if-none-match")
    if request.method in ("GET", "HEAD") or (match is None and none_match is None):
        return {}
    if not signature.conditions:
        raise Invalid("this route takes no If-Match or If-None-Match header. Leave it out.")
    if none_match == "*" and match is None:
        return signature.precondition(["0" if "if_revision" in signature.conditions else ABSENT])
    tags = [re.fullmatch(r' *(?:W/)?"?(\w{1,20})"? *', it) for it in (match or "").split(",")]
    if none_match is None and all(tags) and (given := signature.precondition([it[1] for it in tags if it])):
        return given
    raise Invalid('give an ETag as in If-Match: "3", or If-None-Match: * for something that must be new.')
