"""Naming a space in output, and in a command to run next. A user's is named by their id, which is looked up."""

import re
import shlex
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from wellkept.model import names, user_labels
from wellkept.model.errors import WellkeptError

if TYPE_CHECKING:
    from wellkept.cli.app import Invocation

MAX_LOOKED_UP = 200
"""Each look-up may be a request to a server. Any further users in one output are named without their ids."""


def name(space: str) -> str:
    """Return what to call a space."""
    return user_labels.place(space, _user_id(space))


def options(space: str) -> str:
    """Return the options that put a command in a space. An id that cannot be printed is left to its space's name."""
    id = _user_id(space)
    if id is None or not id.isprintable():
        return f"--space {space}"
    return f"--space {names.before_holder(space)} --user{'=' if id.startswith('-') else ' '}{shlex.quote(id)}"


def same_user() -> str:
    """Return what to add to a command so that it is for the user of `--user`, or "" if there is none."""
    cli = _invocation()
    if cli is None or cli.user is None:
        return ""
    from wellkept.memory.access.spaces import check_space

    return f" {options(cli.here.call(check_space))}"


def in_message(message: str) -> str:
    """Return an error's message with users named as in other output, in any command that it offers too."""
    typed = rf"(--space|space set) ({user_labels.SPACE})"
    message = re.sub(typed, lambda it: it[1] + options(it[2]).removeprefix("--space"), message)
    return re.sub(rf"\b(in|to|from) ({user_labels.SPACE})(?!:)", lambda it: f"{it[1]} {name(it[2])}", message)


def _invocation() -> "Invocation | None":
    context = click.get_current_context(silent=True)
    return context.obj if context else None


def _user_id(space: str) -> str | None:
    if not names.is_user(space) or names.is_forgotten(space) or (cli := _invocation()) is None:
        return None
    if cli.user is not None and space.endswith(names.user_part(cli.user)):
        return cli.user
    if space not in cli.user_ids and len(cli.user_ids) < MAX_LOOKED_UP:
        from wellkept.memory.access.users import user_info

        cli.user_ids[space] = None
        with suppress(WellkeptError):  # The command has done its work, and the user can be named without an id.
            found = cli.client.with_caller(space=space, run=None, end_user=None).call(user_info)
            cli.user_ids[space] = found.id if found else None
    return cli.user_ids.get(space)
