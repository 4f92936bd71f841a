"""Tools as a model sees them, and their arguments as a model sends them."""

import inspect
import json
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from wellkept.mcp.tools import TOOLS
from wellkept.memory.core.operation import Signature


@cache
def signature(name: str) -> Signature:
    return Signature(TOOLS[name].function, name, TOOLS[name].arguments)


@cache
def input_schema(name: str) -> dict[str, Any]:
    (root,), components = msgspec.json.schema_components([signature(name).type], ref_template="{name}")
    return _portable(root, components)


def describe(name: str) -> dict[str, Any]:
    """Return a tool's entry in `tools/list`."""
    tool = TOOLS[name]
    hints = {"readOnlyHint": tool.read_only, "destructiveHint": tool.destructive, "idempotentHint": tool.idempotent}
    return {
        "name": name,
        "description": " ".join(inspect.cleandoc(tool.function.__doc__ or "").split()),
        "inputSchema": input_schema(name),
        "annotations": {**hints, "openWorldHint": False},
    }


def check_arguments(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a tool's arguments, checked and with their defaults, or raise `Invalid`.

    It accepts what models send: a list as its JSON text or its one item, an integer for text, and null for a default.
    """
    properties = input_schema(name)["properties"]
    given = {key: value for key, value in arguments.items() if value is not None}
    for key, value in given.items():
        wanted = properties.get(key, {}).get("type")
        if wanted == "string" and type(value) is int:
            given[key] = str(value)
        elif wanted == "array" and isinstance(value, dict):
            given[key] = [value]
        elif wanted == "array" and isinstance(value, str):
            given[key] = [value]
            with suppress(ValueError, RecursionError):
                given[key] = parsed if isinstance(parsed := json.loads(value), list) else [value]
    return signature(name).parse(given)


def _portable(node: dict[str, Any], components: dict[str, Any]) -> dict[str, Any]:
    """Return a schema that every provider accepts: references inlined, and a union as its object or first option."""
    if "$ref" in node:
        return _portable(components[node["$ref"]], components)
    if "anyOf" in node:
        options = [_portable(option, components) for option in node["anyOf"] if option.get("type") != "null"]
        return max(options, key=lambda option: option["type"] == "object")
    plain = {key: value for key, value in node.items() if key not in ("title", "additionalProperties") and value}
    if "enum" in plain:
        plain["type"] = "string"
    if "items" in plain:
        plain["items"] = _portable(plain["items"], components)
    if "properties" in plain:
        plain["properties"] = {key: _portable(value, components) for key, value in plain["properties"].items()}
    return plain
