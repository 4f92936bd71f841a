"""Commands that move notes in and out as files."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from wellkept.cli.app import Invocation, Untrusted, command, not_empty
from wellkept.cli.import_report import MAX_NAMED, imported
from wellkept.cli.parsing import Argument, Option
from wellkept.cli.terminal import plain
from wellkept.formats import sources
from wellkept.memory.notes.transfer import WHOSE
from wellkept.model import names
from wellkept.model.results import Exported, Report
from wellkept.text.counts import counted


@command("import . --dry-run", "import CLAUDE.md --split", "import docs/notes", "import my-memory.json --space @me")
def import_notes(
    cli: Invocation,
    path: Annotated[str, Argument(metavar="PATH", callback=not_empty, help="A file, a zip, a folder or a repository.")],
    format: Annotated[
        str | None, Option("--format", metavar="NAME", help=f"If it is not recognised: {', '.join(sources.FORMATS)}.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would happen, and store nothing.")] = False,
    split: Annotated[
        bool, Option("--split", help="Split files such as CLAUDE.md, and notes over the limit, at their headings.")
    ] = False,
    mask: Annotated[
        bool, Option("--mask", help="Store a note that holds a credential, with the value replaced.")
    ] = False,
    make_room: Annotated[
        bool, Option("--make-room", help="In a space at its cap, archive the oldest notes for the new ones.")
    ] = False,
    share: Annotated[bool, Option("--share", help="Let an export of personal notes into a shared space.")] = False,
    untrusted: Untrusted = False,
) -> None:
    """Bring in notes or another tool's memory, as one run that can be undone. It is safe to repeat."""
    options = {"split": split, "mask": mask, "make_room": make_room, "share": share, "untrusted": untrusted}
    with cli.progress("Trying" if dry_run else "Importing") as progress:
        report = cli.memory.import_notes(path, format=format, dry_run=dry_run, progress=progress, **options)
    failed = bool(report.refused)
    cli.show(report, lambda _: _imported(report, sources.recognise(Path(path), format)[0], split), failed=failed)


@command("export notes/", "export mine.json --space @me")
def export(
    cli: Invocation,
    path: Annotated[
        str, Argument(metavar="DIR", callback=not_empty, help="A folder, or a file whose name ends in .json or .zip.")
    ],
) -> None:
    """Write the space's notes as Markdown with front matter, or as JSON."""
    with cli.progress("Exporting") as progress:
        result = cli.memory.export(path, progress=progress)
    cli.show(result, _exported)


def _imported(report: Report, format: str, split: bool) -> str:
    """Return an import's report, under how many users it is for. A long one lists no note just to say whose it is."""
    theirs = [it for it in report.items if names.is_user(it.space) and not it.code and WHOSE.match(it.reason or "")]
    if not theirs:
        return imported(report, format, split)
    total = f"For {counted(len({it.space for it in theirs}), 'user')}: {counted(len(theirs), 'note')}."
    if len(report.items) > MAX_NAMED:
        items = (replace(it, reason=None) if WHOSE.fullmatch(it.reason or "") else it for it in report.items)
        report, total = replace(report, items=tuple(items)), f"{total} --json says whose each is."
    return f"{total}\n{imported(report, format, split)}"


def _exported(it: Exported) -> str:
    pending = f" and {counted(it.pending, 'proposal')}" if it.pending else ""
    return f"Exported {counted(it.notes, 'note')}{pending} to {plain(it.path)}. {it.notice or ''}".rstrip()
