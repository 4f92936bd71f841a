"""Commands that read notes."""

from typing import Annotated

from wellkept.api import conversations
from wellkept.cli import places, render, terminal
from wellkept.cli.app import Invocation, NotePath, OfKind, WithMetadata, WithRef, command, json_object
from wellkept.cli.parsing import Argument, Option
from wellkept.memory.access import spaces
from wellkept.memory.retrieval import read

AsOf = Annotated[str | None, Option(metavar="WHEN", help="As things stood at this moment, or at the end of this day.")]


@command("list", "list kv --limit 20", "list --ref file:src/billing/tax.py")
def list_notes(
    cli: Invocation,
    prefix: Annotated[str | None, Argument(metavar="PREFIX", help="A section or folder.")] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Show at most this many.")] = None,
    kind: OfKind = None,
    ref: WithRef = None,
    metadata: WithMetadata = None,
    as_of: AsOf = None,
) -> None:
    """List the live notes in view, newest first."""
    here = cli.here
    found = here.call(
        read.list_notes, prefix, kind=kind, ref=ref, metadata=json_object(metadata), as_of=as_of, limit=limit
    )
    cli.show(found, render.entries)
    if not cli.json and (info := here.call(spaces.info)).oldest_pending:
        waiting = render.waiting(info.pending, info.oldest_pending)
        terminal.print_text(terminal.dim(f"{waiting} See: wellkept pending{places.same_user()}"), err=True)


@command("show deploy-profile", "show ops/runbook.md --revision 2", "show files/logo.png --raw > logo.png")
def show(
    cli: Invocation,
    path: NotePath,
    revision: Annotated[int | None, Option(metavar="N", help="An earlier or a held revision.")] = None,
    raw: Annotated[bool, Option("--raw", help="Print the body alone, byte for byte.")] = False,
    as_of: AsOf = None,
) -> None:
    """Print one note, or a past conversation's message with those around it."""
    here = cli.here
    if not (revision or raw or as_of) and (excerpt := conversations.around(here, path)):
        from wellkept.cli import past

        cli.show(excerpt, past.excerpt)
        return
    note = here.call(read.read, path, revision=revision, as_of=as_of)
    if raw and not cli.json:
        terminal.print_bytes(note.data or note.body.encode())
    else:
        cli.show(note, render.note)


@command("brief", "brief --as helper --budget 4000")
def brief(
    cli: Invocation,
    budget: Annotated[int | None, Option(metavar="BYTES", help="Its largest size; 8000 unless the space says.")] = None,
    as_of: AsOf = None,
) -> None:
    """Print what an agent starts out knowing."""
    cli.show(cli.here.call(read.brief, budget=budget, as_of=as_of), lambda brief: terminal.plain(brief.text))
