"""Taking a space from this machine's store to a server."""

from contextlib import suppress
from dataclasses import replace
from typing import Annotated

from wellkept.cli import render
from wellkept.cli.app import Invocation, command, not_empty
from wellkept.cli.commands.spaces import space
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import bold, coloured, dim, line
from wellkept.memory.core.client import BaseClient
from wellkept.model import names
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
    # Otherwise a repository that went by the local name finds nothing on the server.
    there = names.before_holder(_top(report)) or to or name
    is_shared = not (names.is_own(there) or names.is_own(name))
    is_renamed = is_shared and not dry_run and names.fold(there) != names.fold(name)
    hint = f"\nTo use it from a repository, run there: wellkept init --space {there}" if is_renamed else ""
    cli.show(report, lambda it: _pushed(it, server.backend.location, dry_run) + hint, failed=failed)


def offer() -> str:
    """Return lines, to follow a sign-in's, that say what this machine's store has to push. With none it is empty."""
    from wellkept.memory.history.departure import open_source

    with suppress(WellkeptError, OSError, ValueError), open_source() as source:
        if found := source.pushable():
            more = f" and {len(found) - _MAX_OFFERED} more" if len(found) > _MAX_OFFERED else ""
            example = next((it for it in found if not it.startswith("@")), found[0])
            return (
                f"\nThis machine's own store has notes in {', '.join(found[:_MAX_OFFERED])}{more}."
                f"\nTo copy a space to the server with its history: wellkept space push {example} --dry-run"
            )
    return ""


def _top(report: Report) -> str:
    return min((it.space for it in report.items), key=len, default="")


def _pushed(report: Report, server: str, dry_run: bool) -> str:
    """Return where the notes went, the outcomes of those that the server lacked, and what was left behind."""
    top = _top(report)
    lines = [f"To {bold(top)} on {server}" if top else "There are no notes to push."]
    news = [it for it in report.items if it.status != "unchanged"]
    if same := len(report.items) - len(news):
        lines.append(f"Nothing is new in {counted(same, 'note')}.")
    if news:
        placed = (it if it.space == top else replace(it, path=f"{it.space}:{it.path}") for it in news)
        lines.append(render.report(replace(report, items=tuple(placed)), dry_run=dry_run, most=_MAX_NAMED))
    lines += [coloured("Left behind:", "yellow")] if report.skipped else []
    return "\n".join([*lines, *(f"  {it.space}: {dim(line(it.reason or ''))}" for it in report.skipped)])
