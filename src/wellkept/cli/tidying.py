"""The command that merges duplicate notes."""

from typing import Annotated

from typer import Option

from wellkept.cli import render
from wellkept.cli.app import Invocation, command
from wellkept.cli.upkeep import PANEL
from wellkept.memory import tidy as operations


@command(PANEL, "tidy", "tidy --dry-run")
def tidy(
    cli: Invocation, dry_run: Annotated[bool, Option("--dry-run", help="Show what would be proposed.")] = False
) -> None:
    """Propose merges of duplicate notes, as one run to review. Notes that disagree are never merged."""
    report = cli.memory._call(operations.tidy, dry_run=dry_run)
    cli.show(report, render.report, failed=bool(report.refused))
