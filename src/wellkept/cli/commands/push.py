"""Taking a space from this machine's store to a server."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from wellkept.cli import render
from wellkept.cli.app import Invocation, command, not_empty
from wellkept.cli.commands.spaces import space
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import coloured, dim, line
from wellkept.memory.core.client import BaseClient
from wellkept.model.errors import Invalid, WellkeptError
from wellkept.model.results import Report
from wellkept.system import settings
from wellkept.text.counts import counted

_MAX_NAMED = 100
_MAX_OFFERED = 5


@command("space push shop --dry-run", "space push shop --to acme/shop", "space push @me", group=space)
def space_push(
    cli: Invocation,
    name: Annotated[str, Argument(metavar="NAME", help="A space in this machine's own store, or @me.")],
    to: Annotated[
        str | None, Option(metavar="NEW", callback=not_empty, help="Its name on the server, if that differs.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would happen, and store nothing.")] = False,
) -> None:
    """Copy a space with its history from this machine to the server that you are signed in to.

    It meets the server's guards and review, and is marked as brought by you. Your own copy is left alone. Run it again
    to resume, or to send what is new.
    """
    from wellkept.local.space_push import push_space
    from wellkept.memory.history.departure import open_source

    if settings.server() is None:
        raise Invalid("you are not signed in to a server, so there is nowhere to push to. Run: wellkept login URL")
    if cli.space:
        raise Invalid("`space push` does not take --space. Give the name on the server with --to.")
    server = BaseClient(cli.client.backend, cli.client.caller)
    with open_source() as source, cli.progress("Trying" if dry_run else "Pushing") as progress:
        report = push_space(source, server, name, to, dry_run=dry_run, progress=progress)
    failed = any(it.status in ("refused", "conflict") for it in report.items)
    cli.show(report, lambda it: _pushed(it, dry_run), failed=failed)


def offer() -> str:
    """Return lines, to follow a sign-in's, that say what this machine's store has to push. With none it is empty."""
    from wellkept.memory.history.departure import open_source

    with suppress(WellkeptError, OSError), open_source() as source:
        if found := source.pushable():
            more = f" and {len(found) - _MAX_OFFERED} more" if len(found) > _MAX_OFFERED else ""
            return (
                f"\nThis machine's own store has notes in {', '.join(found[:_MAX_OFFERED])}{more}."
                f"\nTo copy a space to the server with its history: wellkept space push {found[-1]} --dry-run"
            )
    return ""


def _pushed(report: Report, dry_run: bool) -> str:
    """Return the outcomes but for notes that the server has already, and then what was left behind."""
    news = tuple(it for it in report.items if it.status != "unchanged")
    lines = [render.report(replace(report, items=news), dry_run=dry_run, most=_MAX_NAMED)] if news else []
    if same := len(report.items) - len(news):
        lines.insert(0, f"The server already has all of {counted(same, 'note')}.")
    lines = lines or ["There are no notes to push."]
    lines += [coloured("Left behind:", "yellow")] if report.skipped else []
    return "\n".join([*lines, *(f"  {it.space}: {dim(line(it.reason or ''))}" for it in report.skipped)])
