"""All that programs may rely on, as lines of text. `python -m tests.promises.surface` records what is new."""

import dataclasses
import inspect
import pkgutil
from importlib import import_module
from pathlib import Path

import typer

import wellkept
from wellkept import integrations
from wellkept.cli import main
from wellkept.mcp import schema
from wellkept.mcp.tools import TOOLS
from wellkept.memory import overview
from wellkept.memory.catalog import OPERATIONS
from wellkept.server import openapi


def python():
    adapters = [it.name for it in pkgutil.iter_modules(integrations.__path__) if not it.name.startswith("_")]
    for module in [wellkept, *(import_module(f"wellkept.integrations.{name}") for name in adapters)]:
        for name in getattr(module, "__all__", ()):
            yield from _object(f"{module.__name__}.{name}", getattr(module, name))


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
    if code := getattr(it, "code", None):
        yield f"{name}.code is {code}"
    if "integrations" in name and not dataclasses.is_dataclass(it):
        yield from _call(name, it)
    for member in {member for base in ours for member in [*vars(base), *inspect.get_annotations(base)]}:
        if not member.startswith("_"):
            found = getattr(it, member, None)
            yield from _call(f"{name}.{member}", found) if inspect.isfunction(found) else [f"{name}.{member}"]


def _call(name, function):
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    yield f"{name}() needs {', '.join(it.name for it in parameters if it.default is it.empty) or 'nothing'}"
    for position, it in enumerate(parameters):
        place = "" if it.kind is it.KEYWORD_ONLY else f" at {position}"
        default = f" = {it.default!r}" if isinstance(it.default, str | int | tuple | None) else ""
        yield f"{name}() takes {it.name}{place}{default}"


def commands(command=None, name="wellkept"):
    command = command or typer.main.get_command(main.app)
    arguments = [it for it in command.params if it.param_type_name == "argument"]
    yield f"{name} needs {' '.join(it.opts[0] for it in command.params if it.required) or 'nothing'}"
    yield from (f"{name} argument {position + 1}" for position in range(len(arguments)))
    for option in (it for it in command.params if it not in arguments):
        yield from (f"{name} {flag}{' VALUE' * (not option.is_flag)}" for flag in option.opts + option.secondary_opts)
    for each, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {each}")


def api():
    document = openapi.document()
    shapes = document["components"]["schemas"]
    for path, methods in document["paths"].items():
        for method, it in methods.items():
            route = f"{method.upper()} {path}"
            yield f"{route} is {it['operationId']}"
            yield f"{route} needs {', '.join(p['name'] for p in it['parameters'] if p.get('required')) or 'nothing'}"
            yield from (
                f"{route} {p['in']} {p['name']}: {kind}" for p in it["parameters"] for kind in _kinds(p["schema"])
            )
            for content in it.get("requestBody", {}).get("content", {}).values():
                yield from _fields(f"{route} body", content["schema"], given=True)
            for media, content in it["responses"]["200"]["content"].items():
                yield from (f"{route} gives {kind}" for kind in (_kinds(content["schema"]) if content else [media]))
    for name, shape in shapes.items():
        yield from _fields(name, shape, given=False)
    for name in TOOLS:
        yield from _fields(f"MCP {name}", schema.describe(name)["inputSchema"], given=True)
    # An older client sends these to a newer server.
    for name, operation in OPERATIONS.items():
        if operation.function.__module__ == overview.__name__:  # Only the web app calls these, within the server.
            continue
        yield f"batch {name}"
        yield from (f"batch {name} takes {it}" for it in operation.signature.type.__struct_fields__)


def _fields(name, shape, *, given):
    if given:
        yield f"{name} needs {', '.join(shape.get('required', ())) or 'nothing'}"
    for field, inner in shape.get("properties", {}).items():
        yield from (f"{name}.{field}: {kind}" for kind in _kinds(inner))


def _kinds(shape):
    if "$ref" in shape:
        return [shape["$ref"].rpartition("/")[2]]
    if "anyOf" in shape:
        return [kind for each in shape["anyOf"] for kind in _kinds(each)]
    if "enum" in shape:
        return list(map(repr, shape["enum"]))
    return [f"[{kind}]" for kind in _kinds(shape["items"])] if shape.get("items") else [shape.get("type", "any")]


SURFACES = {Path(__file__).with_name(f"{it.__name__}.txt"): it for it in (python, commands, api)}


def recorded(file):
    return set(file.read_text("utf-8").splitlines()) if file.exists() else set()


if __name__ == "__main__":
    for file, lines in SURFACES.items():
        file.write_text("".join(f"{line}\n" for line in sorted(recorded(file) | set(lines()))), "utf-8")
