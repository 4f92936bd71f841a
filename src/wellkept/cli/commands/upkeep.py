"""Commands that keep a store in good order."""

from pathlib import Path
from typing import Annotated

from wellkept.api.memory import Memory
from wellkept.cli import render
from wellkept.cli.app import IfRevision, Invocation, NotePath, command
from wellkept.cli.parsing import Option
from wellkept.cli.terminal import bold, coloured, dim, line, plain, table
from wellkept.local import cited
from wellkept.local.capture import backlog_status
from wellkept.memory.retrieval.search import drop_vectors, index_some
from wellkept.memory.upkeep.staleness import MAX_LISTED
from wellkept.memory.upkeep.verify import Verified
from wellkept.model.errors import Invalid
from wellkept.model.lines import address, pairs
from wellkept.model.results import Checked, Indexed
from wellkept.system import settings
from wellkept.text.counts import counted

_HEALTH = {
    "stale": "May be out of date",
    "expired": "Expired",
    "clashing": "Clashing",
    "overlaps": "Overlapping",
    "unserved": "Served to no run in 90 days",
    "capture": "Capture",
}


@command("check", "check --dry-run", "check --fix")
def check(
    cli: Invocation,
    dry_run: Annotated[bool, Option("--dry-run", help="List them, but mark none.")] = False,
    fix: Annotated[bool, Option("--fix", help="Give notes the new refs of files that were renamed.")] = False,
) -> None:
    """List and mark the notes whose cited code has changed or gone, or that have expired. If any, exit with 1."""
    if fix and dry_run:
        raise Invalid("--fix changes notes, and --dry-run changes nothing. Give only one of them.")
    client = cli.here
    result = cited.check(client, Path.cwd(), mark=not dry_run)
    if not fix:
        return cli.show(result, _checked, failed=bool(result.items))
    if fixed := cited.follow_renames(client, result):
        result = cited.check(client, Path.cwd(), mark=True)
    done = render.all_written(fixed) if fixed else "No cited file was renamed."
    text = f"{done}\n\n{_checked(result, offer=False)}"
    return cli.show({**vars(result), "fixed": fixed}, lambda _: text, failed=bool(result.items))


@command("reaffirm deploy-day", "reaffirm on-call --expires 90d")
def reaffirm(
    cli: Invocation,
    path: NotePath,
    expires: Annotated[str | None, Option(metavar="WHEN", help="A new date, a span such as 30d, or never.")] = None,
    if_revision: IfRevision = None,
) -> None:
    """Say that a note still holds, so that it is no longer marked as out of date."""
    result = cli.memory.reaffirm(path, expires=expires, if_revision=if_revision)
    cli.show(result, lambda it: f"Reaffirmed {it.path}." if it.status == "unchanged" else render.written(it))


@command("settle deploy-day", "settle deploy-day --both", "settle eu-limits --both --other us-limits@2")
def settle(
    cli: Invocation,
    path: NotePath,
    both: Annotated[bool, Option("--both", help="They do not disagree: keep them all, for good.")] = False,
    others: Annotated[
        list[str] | None, Option("--other", metavar="PATH", help="Only against this note, which may merely overlap.")
    ] = None,
    if_revision: IfRevision = None,
) -> None:
    """Say that a note is the right one, and archive those that clash with it."""
    cli.show(cli.memory.settle(path, both=both, others=others, if_revision=if_revision), render.settled)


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
    cli.show(
        report, lambda it: render.report(it, dry_run=dry_run) if it.items else nothing, failed=bool(report.refused)
    )


@command("health")
def health(cli: Invocation) -> None:
    """List the notes that are stale, expired, clashing, overlapping or never served."""
    memory = cli.memory
    found, overlaps = memory.health(), memory.overlaps()
    clashes = pairs(found.clashing)
    parts = {
        "stale": [it.path + _renames(it.refs, found.renamed) for it in found.stale],
        "expired": [it.path for it in found.expired],
        "clashing": [f"{it.handle}  {dim('and')}  {address(other, it.space)}" for it, other in clashes],
        "overlaps": [f"{it.note.path}  {dim('and')}  {it.other.path}" for it in overlaps.pairs if not it.is_clash],
        "unserved": [it.path for it in found.unserved],
    }
    for name in found.truncated:
        rest = (
            "For all of them: wellkept check --dry-run" if name in ("stale", "expired") else "More follow as these go."
        )
        parts[name].append(dim(f"Only {MAX_LISTED} notes are listed. {rest}"))
    if not overlaps.complete:
        parts["overlaps"].append(dim("There may be more."))
    queue = backlog_status.load(cli.here)
    parts["capture"] = [line(backlog_status.describe(queue))] if queue and queue.waiting else []
    text = "\n\n".join("\n  ".join([bold(_HEALTH[name]), *lines]) for name, lines in parts.items() if lines)
    truncated = found.truncated + (() if overlaps.complete else ("overlaps",))
    result = {**vars(found), "overlaps": overlaps.pairs, "truncated": truncated, "capture": queue}
    cli.show(result, lambda _: text or "No note wants attention.")


def _renames(refs: tuple[str, ...], renamed: dict[str, str]) -> str:
    return "".join(f"  {dim('renamed to')}  {line(renamed[it])}" for it in refs if it in renamed)


def _verified(it: Verified) -> str:
    lines = [f"Rebuilt the indexes of {space}." for space in it.repaired]
    for found in it.items:
        where = ", ".join(filter(None, [found.space, found.note and f"note {found.note}"])) or "the store"
        lines += [f"{coloured('wrong', 'red')}  {where}: {plain(found.problem)}", dim(f"       {found.remedy}")]
    return "\n".join(lines if it.items else [*lines, f"The store is whole: {counted(it.notes, 'note')} checked."])


def _checked(it: Checked, *, offer: bool = True) -> str:
    if not it.items:
        return f"Nothing is out of date: {counted(it.citations, 'file ref')} checked, and no note has expired."
    rows = [
        [note.path, coloured(note.reason, "yellow"), line(" -> ".join(filter(None, [note.ref, note.new_ref])))]
        for note in it.items
    ]
    lines = [table(["note", "reason", "ref"], rows, cut=False)]
    if offer and any(note.new_ref for note in it.items):
        lines.append(dim("To follow the renames, run: wellkept check --fix"))
    if not all(note.new_ref for note in it.items):
        lines.append(dim("Edit or archive each one or, if it still holds, run: wellkept reaffirm PATH"))
    if any(note.reason == "vanished" and not note.new_ref for note in it.items):
        lines.append(dim("A note whose file has vanished stays marked until you reaffirm it or change its refs."))
    return "\n".join(lines)


def _indexed(it: Indexed) -> str:
    if it.model is None:
        where = " on the server" if settings.server() else ""
        return f"Nothing to do: WELLKEPT_EMBEDDINGS is off{where}, and search by keyword is always up to date."
    return f"Search by meaning is up to date. {plain(it.model)} read {counted(it.passages, 'passage')}."
