"""Corrections to how Typer reads a command line."""

import re
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand

UsageError: Any = BadParameter.__base__
"""What a wrong command line raises. Typer exports no name for it, and later versions have their own copy of Click."""
_PROSE = re.compile(r"-[^=\s]*\s")
_ESCAPE = "\0"
"""Goes before such text while it is parsed, to hide its dash. No real argument holds this character."""


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Parse as usual, but take text such as "- a bullet" for a value, since no option's name holds a space."""
        rest = super().parse_args(ctx, [_ESCAPE + it if _PROSE.match(it) else it for it in args])
        ctx.params = {name: _unescaped(value) for name, value in ctx.params.items()}
        return rest


def _unescaped(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_unescaped(it) for it in value]
    return value.removeprefix(_ESCAPE) if isinstance(value, str) else value
