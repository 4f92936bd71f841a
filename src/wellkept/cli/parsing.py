"""Reading a command line. A function's annotated signature says what it takes, and Click does the parsing."""

import inspect
import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

_PROSE = re.compile(r"-[^=\s]*\s")
ESCAPE = "\0"
"""Goes before text that starts with a dash while it is parsed, to hide the dash. No real argument holds it."""


class Argument:
    """In `Annotated`, makes a parameter a positional argument. One with no default is required.

    The annotated type is `str`, `int`, `float`, `Path`, a `Literal` of choices, or a list for one that repeats.
    `callback` checks a value and returns it. `min` and `max` bound a number.
    """

    def __init__(
        self,
        *,
        help: str = "",
        metavar: str | None = None,
        callback: Callable[[Any], Any] | None = None,
        min: float | None = None,
        max: float | None = None,
    ) -> None:
        self.help, self.metavar, self.callback, self.min, self.max = help, metavar, callback, min, max


class Option(Argument):
    """As `Argument`, for an option. Its `flags` are by default the parameter's name, and a `bool` takes no value.

    Help lists it under the title `panel`, unless it is `hidden`.
    """

    def __init__(self, *flags: str, panel: str = "Options", hidden: bool = False, **settings: Any) -> None:
        super().__init__(**settings)
        self.flags, self.panel, self.hidden = flags, panel, hidden


class _Declared(click.Parameter):
    """A Click parameter that was made from a `declaration`. One that repeats gives a list, or None if not given."""

    declaration: Argument

    def type_cast_value(self, ctx: click.Context, value: Any) -> Any:
        return super().type_cast_value(ctx, _unescaped(value))

    def process_value(self, ctx: click.Context, value: Any) -> Any:
        value = super().process_value(ctx, value)
        return list(value) or None if isinstance(value, tuple) else value


class _ClickArgument(_Declared, click.Argument):
    pass


class _ClickOption(_Declared, click.Option):
    pass


class _FloatRange(click.FloatRange):
    """Click's own range lets "nan" through, since that is neither below nor above a bound."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def to_click(parameter: inspect.Parameter) -> click.Parameter:
    """Return the Click parameter for one that is annotated with an `Argument` or an `Option`."""
    kind, declared = get_args(parameter.annotation)
    if get_origin(kind) in (Union, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    if repeats := get_origin(kind) is list:
        (kind,) = get_args(kind)
    required = parameter.default is parameter.empty
    settings = {"type": _type(kind, declared), "metavar": declared.metavar, "required": required}
    if not required:
        settings["default"] = parameter.default
    if declared.callback:
        settings["callback"] = lambda _context, _parameter, value: declared.callback(value)
    made: _Declared
    if isinstance(declared, Option):
        flags = declared.flags or [f"--{parameter.name.replace('_', '-')}"]
        settings |= {"help": declared.help, "hidden": declared.hidden, "is_flag": kind is bool, "multiple": repeats}
        made = _ClickOption([parameter.name, *flags], **settings)
    else:
        made = _ClickArgument([parameter.name], nargs=-1 if repeats else 1, **settings)
    made.declaration = declared
    return made


def _type(kind: Any, declared: Argument) -> Any:
    if kind is bool:
        return None  # Click 8.2 gives a flag no value once it is given a type.
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if declared.min is not None or declared.max is not None:
        bounded: Any = click.IntRange if kind is int else _FloatRange
        return bounded(declared.min, declared.max)
    return click.Path(path_type=Path) if kind is Path else kind


def _unescaped(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_unescaped(it) for it in value]
    return value.removeprefix(ESCAPE) if isinstance(value, str) else value


class Command(click.Command):
    """A command whose help ends with `examples`, each a command line without the program's name."""

    def __init__(self, name: str, *, examples: Sequence[str], **settings: Any) -> None:
        super().__init__(name, **settings)
        self.examples = examples

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse as usual, but take text such as "- a bullet" for a value, since no option's name holds a space."""
        return super().parse_args(ctx, [ESCAPE + it if _PROSE.match(it) else it for it in args])

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from wellkept.cli import help

        help.print_command(ctx, self.examples)


class Group(click.Group):
    """A command that has commands of its own. Alone, it prints its help."""

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in self.commands and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            near = ", ".join(map(repr, get_close_matches(args[0], self.commands)))
            ctx.fail(f"No such command {args[0]!r}." + (f" Did you mean {near}?" if near else ""))
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from wellkept.cli import help

        (help.print_group if ctx.parent else help.print_overview)(ctx, self.commands)
