"""Commands that move notes in and out as files."""

from typing import Annotated

from typer import Argument

from wellkept.cli import render
from wellkept.cli.app import Invocation, Untrusted, command, not_empty
from wellkept.cli.terminal import counted, plain
from wellkept.model.results import Exported

PANEL = "Move data"


@command(PANEL, "import docs/notes", "import .cursor/rules", name="import")
def import_notes(
    cli: Invocation,
    path: Annotated[str, Argument(metavar="PATH", callback=not_empty, help="A Markdown file, or a folder of them.")],
    untrusted: Untrusted = False,
) -> None:
    """Bring in notes, as one run that can be undone. It is safe to repeat."""
    with cli.progress("Importing") as progress:
        report = cli.memory.import_notes(path, untrusted=untrusted, progress=progress)
    cli.show(report, render.report, failed=bool(report.refused))


@command(PANEL, "export notes/", "export mine.json --space @me")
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
    pending = f" and {counted(it.pending, 'proposal')}" * bool(it.pending)
    return f"Exported {counted(it.notes, 'note')}{pending} to {plain(it.path)}. {it.notice or ''}".rstrip()
