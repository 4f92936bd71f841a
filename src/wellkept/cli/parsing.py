"""Where Typer's reading of a command line, or its help, needs correcting."""

import re
from typing import Any

from typer import BadParameter
from typer.core import TyperCommand

UsageError: Any = BadParameter.__base__
"""What a wrong command line raises. Typer exports no name for it, and later versions have their own copy of Click."""
_PROSE = re.compile(r"-[^=\s]*\s")
_SHIELD = "\0"
"""No real argument holds this."""


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Text such as "- a bullet" starts with a dash, but no option's name holds a space."""
        rest = super().parse_args(ctx, [_SHIELD + it if _PROSE.match(it) else it for it in args])
        ctx.params = {name: _unshielded(value) for name, value in ctx.params.items()}
        return rest


def _unshielded(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_unshielded(it) for it in value]
    return value.removeprefix(_SHIELD) if isinstance(value, str) else value
