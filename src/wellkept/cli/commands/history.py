"""Commands that look back, and take things back."""

import shlex
from typing import Annotated

import click

from wellkept.cli import places, render
from wellkept.cli.app import IfMatch, IfRevision, Invocation, NotePath, Yes, command
from wellkept.cli.parsing import Argument, Option
from wellkept.memory.history.undo import SHOWN, OnConflict
from wellkept.text.counts import counted

Limit = Annotated[int, Option(metavar="N", help="Show this many of the newest.")]


@command("history deploy-day")
def history(cli: Invocation, path: NotePath, limit: Limit = 1000) -> None:
    """Show a note's revisions with their diffs, newest first."""
    cli.show(cli.memory.history(path, limit=limit), render.versions)


@command("restore deploy-day", "restore ops/runbook.md --revision 2")
def restore(
    cli: Invocation,
    path: NotePath,
    revision: Annotated[int | None, Option(metavar="N", help="The revision to make live again.")] = None,
    if_revision: IfRevision = None,
) -> None:
    """Bring back a deleted note, or an earlier text."""
    cli.show(cli.memory.restore(path, revision=revision, if_revision=if_revision), render.written)


@command("activity", "activity --run 3f9a2c1b")
def activity(cli: Invocation, limit: Limit = 20) -> None:
    """List runs with what each changed, newest first."""
    run = cli.take_run()
    cli.show(cli.memory.activity(run, limit=limit), render.activity)


@command("undo 3f9a2c1b --dry-run", "undo 3f9a2c1b --skip-conflicts")
def undo(
    cli: Invocation,
    undone: Annotated[str, Argument(metavar="RUN", help="The run's id, from `activity`.")],
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would happen.")] = False,
    skip_conflicts: Annotated[bool, Option("--skip-conflicts", help="Leave notes that others changed since.")] = False,
    force: Annotated[bool, Option("--force", help="Undo those notes too.")] = False,
    if_match: IfMatch = None,
) -> None:
    """Take back everything that a run, such as a conversation, did."""
    if skip_conflicts and force:
        raise click.BadParameter("give one of --skip-conflicts and --force.")
    conflicts: OnConflict = "force" if force else "skip" if skip_conflicts else "stop"
    report = cli.memory.undo(undone, conflicts=conflicts, dry_run=dry_run, if_match=if_match)
    lines = [render.report(report, dry_run=dry_run, most=SHOWN)]
    if any(it.status == "withdrawn" for it in report.items):
        lines.append("A withdrawn proposal does not come back. Its text stays in the note's history.")
    if dry_run and report.etag and any(it.status != "conflict" for it in report.items):
        skips = not force and any(it.status == "conflict" for it in report.items)
        flags = ["--force"] * force + ["--skip-conflicts"] * skips + ["--if-match", report.etag]
        lines.append(f"To do exactly this: {shlex.join(['wellkept', 'undo', undone, *flags])}{places.same_user()}")
    cli.show(report, lambda _: "\n".join(lines))


@command("exposure deploy-day")
def exposure(cli: Invocation, path: NotePath, limit: Limit = 1000) -> None:
    """List the runs that were served each revision of a note, and what they wrote afterwards."""
    cli.show(cli.memory.exposure(path, limit=limit), render.exposure)


@command("erase customer-address --yes")
def erase(cli: Invocation, path: NotePath, yes: Yes = False, if_revision: IfRevision = None) -> None:
    """Destroy a note and its whole history, for good."""
    cli.require_consent(yes, "destroys every revision of the note, and cannot be undone")
    erased = cli.memory.erase(path, if_revision=if_revision)
    cli.show(erased, lambda it: f"Erased {counted(it.revisions, 'revision')} in {places.name(it.space)}. {it.notice}")


@command("audit", "audit deploy-day", "audit --space / --limit 100000 --json")
def audit(
    cli: Invocation,
    path: Annotated[str | None, Argument(metavar="PATH", help="Only this note's events.")] = None,
    limit: Limit = 1000,
) -> None:
    """List who did what and when, with no note text."""
    run = cli.take_run()
    cli.show(cli.memory.audit(path, run=run, limit=limit), render.events)
