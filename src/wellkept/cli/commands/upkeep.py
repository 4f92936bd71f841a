"""Commands that keep a store in good order."""

from typing import Annotated

from wellkept.api.memory import Memory
from wellkept.cli import render
from wellkept.cli.app import Invocation, NotePath, command
from wellkept.cli.parsing import Option
from wellkept.cli.terminal import bold, coloured, counted, dim, line, plain, table
from wellkept.memory.retrieval.search import drop_vectors, index_some
from wellkept.memory.upkeep.verify import Verified
from wellkept.model.lines import address, pairs
from wellkept.model.results import Checked, Indexed
from wellkept.system import settings


@command("check", "check --dry-run")
def check(
    cli: Invocation, dry_run: Annotated[bool, Option("--dry-run", help="List them, but mark none.")] = False
) -> None:
    """List and mark the notes whose cited code has changed or gone, or that have expired. If any, exit with 1."""
    result = cli.memory.check(mark=not dry_run)
    cli.show(result, _checked, failed=bool(result.items))


@command("reaffirm deploy-day", "reaffirm on-call --expires 90d")
def reaffirm(
    cli: Invocation,
    path: NotePath,
    expires: Annotated[str | None, Option(metavar="WHEN", help="A new date, a span such as 30d, or never.")] = None,
) -> None:
    """Say that a note still holds, so that it is no longer marked as out of date."""
    result = cli.memory.reaffirm(path, expires=expires)
    cli.show(result, lambda it: f"Reaffirmed {it.path}." if it.status == "unchanged" else render.written(it))


@command("settle deploy-day", "settle deploy-day --both")
def settle(
    cli: Invocation,
    path: NotePath,
    both: Annotated[bool, Option("--both", help="They do not disagree: keep them all, for good.")] = False,
) -> None:
    """Say that a note is the right one, and archive those that clash with it."""
    cli.show(cli.memory.settle(path, both=both), render.settled)


@command("reindex", "reindex --fresh")
def reindex(
    cli: Invocation,
    fresh: Annotated[bool, Option("--fresh", help="Drop every model's vectors first. For the store's owners.")] = False,
) -> None:
    """Bring search by meaning up to date for the whole store. If it is stopped, the next one carries on."""
    client = cli.here
    # The model is tried first, so that vectors are not dropped by someone who cannot make them again.
    if fresh and client.call(index_some).model:
        client.call(drop_vectors)
    with cli.progress("Indexing") as progress:
        result = Memory(client).index(progress=progress)
    cli.show(result, _indexed)


@command("verify", "verify --repair")
def verify(
    cli: Invocation, repair: Annotated[bool, Option("--repair", help="Rebuild the indexes that are wrong.")] = False
) -> None:
    """Check the whole store and its indexes. If anything is wrong, say how to repair it and exit with 1."""
    result = cli.store.verify(repair=repair)
    cli.show(result, _verified, failed=bool(result.items))


@command("tidy", "tidy --dry-run")
def tidy(
    cli: Invocation, dry_run: Annotated[bool, Option("--dry-run", help="Show what would be proposed.")] = False
) -> None:
    """Propose merges of duplicate notes, as one run to review. Notes that disagree are never merged."""
    report = cli.memory.tidy(dry_run=dry_run)
    nothing = "No note could go without a loss. For those that overlap all the same, see: wellkept health"
    cli.show(report, lambda it: render.report(it) if it.items else nothing, failed=bool(report.refused))


@command("health")
def health(cli: Invocation) -> None:
    """List the notes that are stale, expired, clashing, overlapping or never served."""
    memory = cli.memory
    found, overlaps = memory.health(), memory.overlaps()
    clashes = pairs(found.clashing)
    parts = {
        "May be out of date": [it.path for it in found.stale],
        "Expired": [it.path for it in found.expired],
        "Clashing": [f"{it.handle}  {dim('and')}  {address(other, it.space)}" for it, other in clashes],
        "Overlapping": [f"{it.note.path}  {dim('and')}  {it.other.path}" for it in overlaps.pairs if not it.is_clash],
        "Served to no run in 90 days": [it.path for it in found.unserved],
    }
    text = "\n\n".join("\n  ".join([bold(title), *lines]) for title, lines in parts.items() if lines)
    cli.show({**vars(found), "overlaps": overlaps.pairs}, lambda _: text or "No note wants attention.")


def _verified(it: Verified) -> str:
    lines = [f"Rebuilt the indexes of {space}." for space in it.repaired]
    for found in it.items:
        where = ", ".join(filter(None, [found.space, found.note and f"note {found.note}"])) or "the store"
        lines += [f"{coloured('wrong', 'red')}  {where}: {plain(found.problem)}", dim(f"       {found.remedy}")]
    return "\n".join(lines if it.items else [*lines, f"The store is whole: {counted(it.notes, 'note')} checked."])


def _checked(it: Checked) -> str:
    if not it.items:
        return f"Nothing is out of date: {counted(it.citations, 'file ref')} checked, and no note has expired."
    rows = [[note.path, coloured(note.reason, "yellow"), line(note.ref or "")] for note in it.items]
    advice = dim("Edit or archive each one or, if it still holds, run: wellkept reaffirm PATH")
    return f"{table(['note', 'reason', 'ref'], rows, cut=False)}\n{advice}"


def _indexed(it: Indexed) -> str:
    if it.model is None:
        where = " on the server" if settings.server() else ""
        return f"Nothing to do: WELLKEPT_EMBEDDINGS is off{where}, and search by keyword is always up to date."
    return f"Search by meaning is up to date. {plain(it.model)} read {counted(it.passages, 'passage')}."
