"""Corrections to how Typer reads and describes a command line."""

import re
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand, TyperGroup

UsageError: Any = BadParameter.__base__
"""What a wrong command line raises. Typer exports no name for it, and later versions have their own copy of Click."""
_PROSE = re.compile(r"-[^=\s]*\s")
_ESCAPE = "\0"
"""Goes before such text while it is parsed, to hide its dash. No real argument holds this character."""


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_flag_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_flag_types(self.get_params(ctx))
        super().format_help(ctx, formatter)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse as usual, but take text such as "- a bullet" for a value, since no option's name holds a space."""
        rest = super().parse_args(ctx, [_ESCAPE + it if _PROSE.match(it) else it for it in args])
        ctx.params = {name: _unescaped(value) for name, value in ctx.params.items()}
        return rest


def _hide_flag_types(parameters: list[Any]) -> None:
    """Keep help from showing `<bool>` after a flag, as if it took a value."""
    for it in parameters:
        if getattr(it, "is_flag", False):
            it.metavar = ""


def _unescaped(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_unescaped(it) for it in value]
    return value.removeprefix(_ESCAPE) if isinstance(value, str) else value
