"""The queue of proposals, and the quarantine below it."""

from contextlib import suppress

from starlette.responses import Response

from wellkept.memory.history import runs
from wellkept.memory.notes import review
from wellkept.memory.retrieval import overview, read
from wellkept.model import paths
from wellkept.model.errors import NotFound
from wellkept.model.results import Proposal, Written
from wellkept.web.editing import with_line_ends_of
from wellkept.web.page import page
from wellkept.web.visit import Visit

PAGE = 50


@page("/review")
def queue(visit: Visit) -> Response:
    proposals = visit.call(review.pending, limit=PAGE, cursor=visit.query.get("cursor"))
    by_run: dict[str, list[Proposal]] = {}
    for proposal in proposals:
        by_run.setdefault(proposal.run, []).append(proposal)
    held = visit.call(review.quarantine, limit=PAGE, cursor=visit.query.get("held")) if visit.can("reviewer") else None
    groups = [(visit.call(runs.activity, run, changes=1)[0], found) for run, found in by_run.items()]
    counts = visit.call(overview.queue)
    return visit.render("review.html", groups=groups, next_cursor=proposals.next_cursor, held=held, counts=counts)


@queue.action
def confirm(visit: Visit) -> Response:
    replaces = visit.text("replaces") if "replaces" in visit.form else None
    results = visit.call(review.confirm, _selected(visit), replaces=replaces)
    return _report_decision(visit, "Confirmed", results, undo=True)


@queue.action
def reject(visit: Visit) -> Response:
    return _report_decision(visit, "Rejected", visit.call(review.reject, _selected(visit), reason=visit.text("reason")))


@queue.action
def withdraw(visit: Visit) -> Response:
    return _report_decision(visit, "Withdrew", visit.call(review.withdraw, _selected(visit)))


@queue.action
def promote(visit: Visit) -> Response:
    written = visit.call(review.promote, visit.text("target"), to=visit.text("to").strip() or None)
    return _report_decision(visit, "Promoted", [written], undo=True)


@queue.action
def discard(visit: Visit) -> Response:
    return _report_decision(visit, "Discarded", visit.call(review.reject, _selected(visit)))


@page("/review/edit")
def amend_page(visit: Visit) -> Response:
    id, live = visit.query.get("path", ""), None
    proposal = visit.call(read.read, id, revision=visit.number("revision"))
    with suppress(NotFound):
        live = visit.call(read.read, id)
    return visit.render("amend.html", proposal=proposal, live=live)


@amend_page.action
def amend(visit: Visit) -> Response:
    held = visit.call(read.read, visit.query.get("path", ""), revision=visit.number("revision"))
    title = visit.text("title")
    written = visit.call(
        review.amend,
        f"{held.id}@{held.revision}",
        with_line_ends_of(held, visit.text("body")),
        title=None if title == held.title else title,
        if_revision=visit.number("seen"),
    )
    return visit.done(f"Confirmed {paths.short(written.path)} as edited.", to=visit.url("/review"), undo=written.run)


def _selected(visit: Visit) -> list[str]:
    """Return the exact revisions that the form names: never "all of a run", which may have grown since."""
    return " ".join(map(str, visit.form.getlist("target"))).split()


def _report_decision(visit: Visit, verb: str, results: list[Written], *, undo: bool = False) -> Response:
    what = paths.short(results[0].path) if len(results) == 1 else f"{len(results)} proposals"
    if undo and len(results) == 1 and results[0].replaces:
        what += f" in the place of {paths.short(results[0].replaces)}"
    archived = [paths.short(path) for it in results for path in it.archived]
    room = f" Archived to make room: {', '.join(archived)}." if archived else ""
    return visit.done(f"{verb} {what}.{room}", undo=results[0].run if undo else None)
