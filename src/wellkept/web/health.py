"""Notes that want attention: clashing, stale, expired, overlapping and never served."""

from starlette.responses import Response

from wellkept.memory.notes import write
from wellkept.memory.retrieval import overview
from wellkept.memory.upkeep import staleness, tidy
from wellkept.model import lines
from wellkept.web.note import report_write, settle
from wellkept.web.page import page
from wellkept.web.visit import Visit

PAIRS = 20


@page("/health")
def health(visit: Visit) -> Response:
    found, overlaps = visit.call(staleness.health), visit.call(tidy.overlaps, limit=PAIRS)
    snippets = visit.call(
        overview.first_lines, [it.id for it in [*found.clashing, *(it.note for it in overlaps.pairs)]]
    )
    queue = visit.call(overview.queue)
    clashes = lines.pairs(found.clashing)
    moved = {old: f"{old} (renamed to {new})" for old, new in found.renamed.items()}
    cites = {it.id: ", ".join(moved.get(ref, ref) for ref in it.refs) for it in found.stale}
    return visit.render(
        "health.html", health=found, clashes=clashes, overlaps=overlaps, snippets=snippets, queue=queue, cites=cites
    )


health.action(settle)


@health.action
def reaffirm(visit: Visit) -> Response:
    written = visit.call(staleness.reaffirm, visit.text("id"), expires=visit.text("expires") or None)
    return report_write(visit, written, "Reaffirmed", to=visit.here())


@health.action
def archive(visit: Visit) -> Response:
    replaced_by = visit.text("replaced_by") or None
    written = visit.call(write.delete, visit.text("id"), replaced_by=replaced_by, if_revision=visit.number("seen"))
    return report_write(visit, written, "Archived", to=visit.here())


@health.action
def merge(visit: Visit) -> Response:
    if not visit.call(tidy.tidy).items:
        return visit.done("No note is a duplicate that could go without a loss.")
    return visit.done("The merges wait for review.", to=visit.url("/review"))
