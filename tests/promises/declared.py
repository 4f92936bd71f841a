"""What the program declares, one promise to a line: Python names, commands, REST routes, MCP tools and operations."""

import dataclasses
import inspect
import json
import pkgutil
from importlib import import_module

import msgspec

import wellkept
from wellkept import integrations
from wellkept.cli import main
from wellkept.mcp import schema
from wellkept.mcp.tools import TOOLS
from wellkept.memory.catalog import OPERATIONS
from wellkept.memory.core import wire
from wellkept.server import openapi


def _needs(name, required):
    return f"{name} needs {', '.join(required) or 'nothing'}"


def python():
    adapters = [it.name for it in pkgutil.iter_modules(integrations.__path__) if not it.name.startswith("_")]
    for module in [wellkept, *(import_module(f"wellkept.integrations.{name}") for name in adapters)]:
        for name in getattr(module, "__all__", ()):
            yield from _object(f"{module.__name__}.{name}", getattr(module, name))
    yield from (f"wellkept.Policy().{name} = {it!r}" for name, it in dataclasses.asdict(wellkept.Policy()).items())


def _object(name, it):
    yield name
    if inspect.isfunction(it):
        yield from _call(name, it)
    if not inspect.isclass(it):
        return
    ours = [base for base in it.__mro__ if base.__module__.startswith("wellkept")]
    yield from (
        f"{name} is a {base.__name__}" for base in it.__mro__[1:] if base.__name__ in {*wellkept.__all__, "list"}
    )
    if isinstance(code := getattr(it, "code", None), str):
        yield f"{name}.code is {code}"
    if "integrations" in name and not dataclasses.is_dataclass(it):
        yield from _call(name, it)
    for member in {member for base in ours for member in [*vars(base), *inspect.get_annotations(base)]}:
        if not member.startswith("_"):
            found = getattr(it, member, None)
            yield from _call(f"{name}.{member}", found) if inspect.isfunction(found) else [f"{name}.{member}"]


def _call(name, function):
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    named = [it for it in parameters if it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD)]
    yield f"{name}()"
    if named or not parameters:  # One that only passes its arguments on does not say which it needs.
        yield _needs(f"{name}()", [it.name for it in named if it.default is it.empty])
    for position, it in enumerate(named):
        place = "" if it.kind is it.KEYWORD_ONLY else f" at {position}"
        yield f"{name}() takes {it.name}{place}"
        if isinstance(it.default, str | int | float | tuple | None):
            yield f"{name}() has {it.name} = {it.default!r}"


def commands(command=None, name="wellkept"):
    main.load()
    command = command or main.program
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    labels = {it: f"argument {arguments.index(it) + 1}" if it in arguments else it.opts[0] for it in command.params}
    labels = {it: label for it, label in labels.items() if not (label == "--user" and it.hidden)}  # It is refused.
    yield _needs(name, [label for it, label in labels.items() if it.required])
    for it, label in labels.items():
        if it in arguments:
            yield f"{name} {label}"
        else:
            yield from (f"{name} {flag}{'' if it.is_flag else ' VALUE'}" for flag in it.opts + it.secondary_opts)
        if it.multiple or it.nargs == -1:
            yield f"{name} {label} can be repeated"
        if not it.required:
            yield f"{name} {label} = {it.default!r}"
        yield from (f"{name} {label} can be {choice}" for choice in getattr(it.type, "choices", None) or ())
    for each, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {each}")


def api():
    document = openapi.document()
    shapes = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, it in methods.items():
            route = f"{method.upper()} {path}"
            yield f"{route} is {it['operationId']}"
            yield _needs(route, [p["name"] for p in it["parameters"] if p.get("required")])
            for p in it["parameters"]:
                schema = p.get("content", {}).get("application/json", p)["schema"]
                yield from _argument(f"{route} {p['in']} {p['name']}", schema, shapes, p.get("required"))
            body = it.get("requestBody", {}).get("content", {}).get("application/json", {})
            yield from _takes(f"{route} body", body.get("schema", {"properties": {}}), shapes)
            for media, content in it["responses"]["200"]["content"].items():
                yield from _gives(f"{route} result", content["schema"], shapes) if content else [f"{route} is {media}"]
            failure = it["responses"]["default"]["content"]["application/json"]["schema"]
            yield from _gives("failure", failure, shapes, public=())


def tools():
    for name in TOOLS:
        described = schema.describe(name)
        yield from (f"{name} has {hint} = {json.dumps(it)}" for hint, it in described["annotations"].items())
        # What a model is shown leaves most defaults out, so they come from what checks the call.
        yield from (it for it in _takes(name, described["inputSchema"], {}) if " = " not in it)
        yield from _takes(name, *_schema(schema.signature(name).type))


def operations():
    """All of them, since an older client sends any to a newer server through `/batch`."""
    for name, operation in OPERATIONS.items():
        yield from _takes(name, *_schema(operation.signature.type))
        yield from _gives(f"{name} result", *_schema(wire.reply_type(operation.signature)))


def _schema(kind):
    (root,), shapes = msgspec.json.schema_components([kind])
    return root, shapes


def _options(shape, shapes):
    """Each type that a JSON schema allows, with references followed."""
    if "$ref" in shape:
        return [shapes[shape["$ref"].rpartition("/")[2]]]
    return [it for each in shape["anyOf"] for it in _options(each, shapes)] if "anyOf" in shape else [shape]


def _kinds(option):
    return map(json.dumps, option["enum"]) if "enum" in option else [option.get("type", "any")]


def _items(path, option):
    """The path and schema of what an array, a tuple or a mapping holds."""
    inner = {"[]": option.get("items"), "{}": option.get("additionalProperties")}
    inner |= {f"[{position}]": it for position, it in enumerate(option.get("prefixItems", ()))}
    return [(path + step, it) for step, it in inner.items() if isinstance(it, dict)]


def _argument(path, shape, shapes, required):
    yield from _takes(path, shape, shapes)
    if not required and "default" in shape:
        yield f"{path} = {json.dumps(shape['default'])}"


def _takes(path, shape, shapes):
    for option in _options(shape, shapes):
        if "properties" in option:
            yield _needs(path, required := option.get("required", ()))
            for field, inner in option["properties"].items():
                yield from _argument(f"{path}.{field}", inner, shapes, field in required)
        else:
            yield from (f"{path}: {kind}" for kind in _kinds(option))
            for inner_path, inner in _items(path, option):
                yield from _takes(inner_path, inner, shapes)


def _gives(path, shape, shapes, public=tuple(wellkept.__all__)):
    """A public class is described once, under its name. Any other is described in place, so it can be renamed."""
    options = _options(shape, shapes)
    # An older client cannot read a null where there was none, so a field that gains one loses its line.
    nullable = " or null" if len(options) > 1 and {"type": "null"} in options else ""
    for option in (it for it in options if not nullable or it != {"type": "null"}):
        name = option.get("title") if option.get("title") in public else None
        yield from (f"{path}: {name or kind}{nullable}" for kind in _kinds(option))
        fields = [(f"{name or path}.{field}", it) for field, it in option.get("properties", {}).items()]
        for inner_path, inner in [*fields, *_items(path, option)]:
            yield from _gives(inner_path, inner, shapes, public)
