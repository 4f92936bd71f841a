"""Commands that move notes in and out as files."""

from pathlib import Path
from typing import Annotated

from wellkept.cli import render
from wellkept.cli.app import Invocation, Untrusted, command, not_empty
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import counted, dim, plain
from wellkept.formats import sources
from wellkept.model.results import Exported, Report


@command("import . --dry-run", "import CLAUDE.md --split", "import docs/notes", "import my-memory.json --space @me")
def import_notes(
    cli: Invocation,
    path: Annotated[str, Argument(metavar="PATH", callback=not_empty, help="A file, a folder or a repository.")],
    format: Annotated[
        str | None, Option("--format", metavar="NAME", help=f"If it is not recognised: {', '.join(sources.FORMATS)}.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would happen, and store nothing.")] = False,
    split: Annotated[
        bool, Option("--split", help="Split files such as CLAUDE.md, and notes over the limit, at their headings.")
    ] = False,
    untrusted: Untrusted = False,
) -> None:
    """Bring in notes or another tool's memory, as one run that can be undone. It is safe to repeat."""
    with cli.progress("Trying" if dry_run else "Importing") as progress:
        report = cli.memory.import_notes(
            path, format=format, split=split, untrusted=untrusted, dry_run=dry_run, progress=progress
        )
    failed = bool(report.refused)
    cli.show(report, lambda _: imported(report, sources.recognise(Path(path), format)[0], split), failed=failed)


def imported(report: Report, format: str, split: bool = False) -> str:
    """Return the text for an import's report, with advice to use --split where that would help."""
    lines = [] if format == "markdown" else [dim(f"Format: {format}")]
    lines.append(render.report(report))
    if not split and any(it.code == "too_large" and "max_size" in str(it.reason) for it in report.items):
        lines.append("To split large notes at their headings, import again with --split.")
    return "\n".join(lines)


@command("export notes/", "export mine.json --space @me")
def export(
    cli: Invocation,
    path: Annotated[
        str, Argument(metavar="DIR", callback=not_empty, help="A folder, or a file whose name ends in .json.")
    ],
) -> None:
    """Write the space's notes as Markdown with front matter, or as JSON."""
    with cli.progress("Exporting") as progress:
        result = cli.memory.export(path, progress=progress)
    cli.show(result, _exported)


def _exported(it: Exported) -> str:
    pending = f" and {counted(it.pending, 'proposal')}" if it.pending else ""
    return f"Exported {counted(it.notes, 'note')}{pending} to {plain(it.path)}. {it.notice or ''}".rstrip()
