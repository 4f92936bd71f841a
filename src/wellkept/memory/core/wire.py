"""Results as JSON objects, and back. The CLI, the REST API and the remote client all use this one shape."""

import inspect
from dataclasses import is_dataclass
from functools import cache
from typing import Any, get_args, get_origin

import msgspec

from wellkept.memory.core.operation import Signature


def to_object(result: object) -> object:
    """Return a result as a JSON object: a list under `items`, a record as it is, anything else under `value`."""
    if isinstance(result, list):
        return {"items": list(result), **getattr(result, "__dict__", {})}
    return result if is_dataclass(result) else {"value": result}


def reply(signature: Signature, result: object) -> object:
    """Return an operation's result as the JSON object that its declared type calls for."""
    return to_object(result) if _is_list(signature) or is_dataclass(signature.returns) else {"value": result}


def result(signature: Signature, reply: bytes | msgspec.Raw) -> Any:
    """Decode the JSON of a `reply` into the type that the operation returns."""
    decoded = msgspec.json.decode(reply, type=reply_type(signature))
    if _is_list(signature):
        attributes = msgspec.structs.asdict(decoded)
        # Not `Page[Entry]` itself, which would leave an attribute of its own on the list.
        return (get_origin(signature.returns) or signature.returns)(attributes.pop("items"), **attributes)
    return decoded if is_dataclass(signature.returns) else decoded.value


@cache
def reply_type(signature: Signature) -> Any:
    """Return the type of an operation's `reply`, for decoding it and for schemas."""
    returns, name = signature.returns, f"{signature.name}_reply"
    if not _is_list(signature):
        return returns if is_dataclass(returns) else msgspec.defstruct(name, [("value", returns)])
    (item,) = get_args(returns) or get_args(returns.__orig_bases__[0])
    kind = get_origin(returns) or returns
    # An attribute with a default came later, so an older server does not send it.
    hints = inspect.get_annotations(kind)
    attributes = [(it, hint, getattr(kind, it, msgspec.NODEFAULT)) for it, hint in hints.items()]
    return msgspec.defstruct(name, [("items", list[item]), *attributes])  # type: ignore[valid-type]


def _is_list(signature: Signature) -> bool:
    kind = get_origin(signature.returns) or signature.returns
    return isinstance(kind, type) and issubclass(kind, list)
