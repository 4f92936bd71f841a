"""Commands that read notes."""

from typing import Annotated

from wellkept.cli import render, terminal
from wellkept.cli.app import Invocation, NotePath, command, not_empty
from wellkept.cli.parsing import Argument, Option
from wellkept.memory.access import spaces
from wellkept.memory.retrieval import read
from wellkept.model.paths import Section

Kind = Annotated[str | None, Option("--kind", metavar="KIND", help="Only fact, feedback, project or reference notes.")]
AsOf = Annotated[str | None, Option(metavar="WHEN", help="As things stood at this moment, or at the end of this day.")]
Ref = Annotated[str | None, Option("--ref", metavar="REF", help="Only notes about this, such as file:src/app.py.")]


@command("list", "list kv --limit 20", "list --ref file:src/billing/tax.py")
def list_notes(
    cli: Invocation,
    prefix: Annotated[str | None, Argument(metavar="PREFIX", help="A section or folder.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Show at most this many.")] = None,
    kind: Kind = None,
    ref: Ref = None,
    as_of: AsOf = None,
) -> None:
    """List the live notes in view, newest first."""
    here = cli.here
    cli.show(here.call(read.list_notes, prefix, kind=kind, ref=ref, as_of=as_of, limit=limit), render.entries)
    if not cli.json and (info := here.call(spaces.info)).oldest_pending:
        waiting = render.waiting(info.pending, info.oldest_pending)
        terminal.print_text(terminal.dim(f"{waiting} See: wellkept pending"), err=True)


@command("show deploy-profile", "show ops/runbook.md --revision 2", "show files/logo.png --raw > logo.png")
def show(
    cli: Invocation,
    path: NotePath,
    revision: Annotated[int | None, Option(metavar="N", help="An earlier or a held revision.")] = None,
    raw: Annotated[bool, Option("--raw", help="Print the body alone, byte for byte.")] = False,
    as_of: AsOf = None,
) -> None:
    """Print one note."""
    note = cli.here.call(read.read, path, revision=revision, as_of=as_of)
    if raw and not cli.json:
        terminal.print_bytes(note.data or note.body.encode())
    else:
        cli.show(note, render.note)


@command('search "when do we deploy?" --explain', "search 备份 --limit 3", "search outage --since 2026-03-01")
def search(
    cli: Invocation,
    query: Annotated[list[str], Argument(metavar="QUERY", help="A question or keywords, in any script.")],
    limit: Annotated[int, Option(metavar="N", help="Show at most this many.")] = 10,
    prefix: Annotated[str | None, Option("--prefix", metavar="PREFIX", help="Only this section or folder.")] = None,
    kind: Kind = None,
    ref: Ref = None,
    within: Annotated[
        str | None, Option("--in", metavar="SPACE", callback=not_empty, help="Only this space of those in view.")
    ] = None,
    section: Annotated[
        Section | None, Option("--section", metavar="SECTION", help="Only this section, such as knowledge or chat.")
    ] = None,
    author: Annotated[str | None, Option(metavar="NAME", help="Only notes that they changed last.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="Only from this day or moment on.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Only up to and including this day or moment.")] = None,
    explain: Annotated[bool, Option("--explain", help="Show each signal's share of a hit's score.")] = False,
) -> None:
    """Find the notes that answer a question, by words and by meaning."""
    hits = cli.memory.search(
        " ".join(query),
        limit=limit,
        within=within,
        section=section,
        prefix=prefix,
        kind=kind,
        ref=ref,
        author=author,
        since=since,
        until=until,
        explain=explain,
    )
    cli.show(hits, render.hits)
    if hits.notice and not cli.json:
        terminal.print_text(terminal.dim(terminal.line(hits.notice)), err=True)


@command('recall "the migration hangs on staging"', 'recall "ship it" --explain')
def recall(
    cli: Invocation,
    prompt: Annotated[list[str], Argument(metavar="PROMPT", help="What someone might say to an agent.")],
    limit: Annotated[int, Option(metavar="N", help="Give at most this many notes.")] = 3,
    explain: Annotated[bool, Option("--explain", help="Show each signal's share of a note's score.")] = False,
) -> None:
    """Print the notes that an agent would be given with a prompt, if any bear on it."""
    found = cli.memory.recall(" ".join(prompt), limit=limit, explain=explain)
    cli.show(found, render.recalled)
    if found.notice and not cli.json:
        terminal.print_text(terminal.dim(terminal.line(found.notice)), err=True)


@command("brief", "brief --as helper --budget 4000")
def brief(
    cli: Invocation,
    budget: Annotated[int | None, Option(metavar="BYTES", help="Its largest size; 8000 unless the space says.")] = None,
    as_of: AsOf = None,
) -> None:
    """Print what an agent starts out knowing."""
    cli.show(cli.here.call(read.brief, budget=budget, as_of=as_of), lambda brief: terminal.plain(brief.text))
