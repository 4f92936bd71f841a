"""Notes that want attention: clashing, stale, expired, overlapping and never served."""

from starlette.responses import Response

from wellkept.local.capture import backlog_status
from wellkept.memory.notes import write
from wellkept.memory.retrieval import overview
from wellkept.memory.upkeep import staleness, tidy
from wellkept.model import lines
from wellkept.text.counts import counted
from wellkept.web.browse import first_lines
from wellkept.web.note import report_write, settle
from wellkept.web.page import page
from wellkept.web.visit import Visit

PAIRS = 20


@page("/health", may_wait=True)
def health(visit: Visit) -> Response:
    found, overlaps = visit.call(staleness.health), visit.call(tidy.overlaps, limit=PAIRS)
    paired = [*found.clashing, *(it for pair in overlaps.pairs for it in (pair.note, pair.other))]
    snippets = first_lines(visit.client_in(visit.space), paired)
    queue = visit.call(overview.queue)
    clashes = lines.pairs(found.clashing)
    moved = {old: f"{old} (renamed to {new})" for old, new in found.renamed.items()}
    cites = {it.id: ", ".join(moved.get(ref, ref) for ref in it.refs) for it in found.stale}
    backlog = backlog_status.load(visit.client_in(visit.space))
    capture = backlog_status.describe(backlog) if backlog and backlog.waiting else None
    return visit.render(
        "health.html",
        health=found,
        clashes=clashes,
        overlaps=overlaps,
        snippets=snippets,
        queue=queue,
        cites=cites,
        capture=capture,
    )


health.action(settle)


@health.action
def reaffirm(visit: Visit) -> Response:
    written = visit.change(staleness.reaffirm, visit.text("id"), expires=visit.text("expires") or None)
    return report_write(visit, written, "Reaffirmed", to=visit.here())


@health.action
def archive(visit: Visit) -> Response:
    return report_write(visit, visit.change(write.delete, visit.text("id")), "Archived", to=visit.here())


@health.action
def merge(visit: Visit) -> Response:
    report = visit.change(tidy.tidy)
    refused = f" {counted(len(report.refused), 'merge')} refused: {report.refused[0].reason}" if report.refused else ""
    if not any(it.status == "pending" for it in report.items):
        return visit.done(f"Nothing was proposed.{refused or ' No note is a duplicate that could go without a loss.'}")
    return visit.done(f"The merges wait for review.{refused}", to=visit.url("/review"))
