"""One note: its text, its history, and taking it back."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from starlette.responses import Response

from wellkept.memory.history import erase as erasing, exposure, revisions
from wellkept.memory.notes import write
from wellkept.memory.retrieval import read
from wellkept.memory.retrieval.current import Current, current
from wellkept.memory.upkeep import clashes, staleness
from wellkept.model import names, paths
from wellkept.model.errors import Invalid, NotFound
from wellkept.model.results import Note, Written
from wellkept.recall.similarity.overlap import MAX_SIMILAR
from wellkept.web.page import page
from wellkept.web.prose import prose, without_heading
from wellkept.web.visit import Visit, attachment

REVISIONS = 20


@page("/note")
def note(visit: Visit) -> Response:
    now, found = _requested(visit)
    text = prose(without_heading(found.body, found.title), found.path, partial(link_from, visit, found))
    similar = []
    for id in visit.query.get("similar", "").split()[:MAX_SIMILAR]:
        with suppress(NotFound):
            similar += [] if id in {it.id for it in found.clashes} else [visit.call(read.read, id)]
    return visit.render("note.html", note=found, text=text, similar=similar, **_context(visit, now))


@note.action
def archive(visit: Visit) -> Response:
    return report_write(visit, visit.change(write.delete, address(visit)), "Archived", to=visit.url("/"))


@note.action
def reaffirm(visit: Visit) -> Response:
    return report_write(visit, visit.change(staleness.reaffirm, address(visit)), "Reaffirmed")


@note.action
def settle(visit: Visit) -> Response:
    """Keep a note and archive the others that the form names, or keep them all."""
    both = bool(visit.text("both"))
    results = visit.change(clashes.settle, visit.text("keep"), both=both, others=visit.words("others"))
    if not results:
        return visit.done("That has been settled already: someone chose to keep both.")
    if both:
        return visit.done("Kept both. They are no longer shown as a pair.", undo=results[0].run)
    if waiting := [it for it in results if it.status == "pending"]:
        return report_write(visit, waiting[0], "Archived")
    to = visit.url("/note", path=visit.text("keep")) if "path" in visit.query else visit.here()
    return visit.done(f"Archived {', '.join(paths.short(it.path) for it in results)}.", to=to, undo=results[0].run)


@note.action
def erase(visit: Visit) -> Response:
    if visit.text("sure").strip().lower() != "erase":
        raise Invalid("nothing was erased. Type the word erase to confirm.")
    erased = visit.change(erasing.erase, address(visit))
    return visit.done(f"Erased for good. {erased.notice}", to=visit.url("/"))


@page("/note/history")
def history(visit: Visit) -> Response:
    now = visit.call(current, address(visit))  # First, so that no form vouches for more than the page shows.
    versions = visit.call(revisions.history, now.note.id, limit=REVISIONS, cursor=visit.query.get("cursor"))
    return visit.render("history.html", note=now.note, versions=versions, **_context(visit, now))


@note.action
@history.action
def restore(visit: Visit) -> Response:
    written = visit.change(revisions.restore, address(visit), revision=visit.number("back_to"))
    return report_write(visit, written, "Restored")


history.action(erase)


@page("/note/exposure", may_wait=True)
def exposure_page(visit: Visit) -> Response:
    now = visit.call(current, address(visit))
    found = visit.call(exposure.exposure, now.note.id, limit=200)
    return visit.render("exposure.html", note=now.note, found=found, **_context(visit, now))


@page("/note/file")
def download(visit: Visit) -> Response:
    _, found = _requested(visit)
    name = found.path.rpartition("/")[2]
    return Response(found.data or found.body.encode(), 200, attachment(name), "application/octet-stream")


def address(visit: Visit) -> str:
    """Return the note that a form names by its id, since another may have taken its path, or else the page's."""
    return visit.text("note") or visit.query.get("path", "")


def report_write(visit: Visit, written: Written, verb: str, to: str | None = None) -> Response:
    """Redirect with a notice of what became of a change: to the queue if it waits, or else `to` a page or its note."""
    name = paths.short(written.path)
    if written.status in ("pending", "quarantined"):
        waits = f"Your change to {name} waits for a reviewer."
        return visit.done(waits, to=visit.url("/review"), undo=written.run)
    if written.status == "withdrawn":
        return visit.done(f"Withdrew your proposal {name}.", to=visit.url("/review"))
    to = to or visit.note_url(written, similar=" ".join(it.id for it in written.similar))
    if written.status == "unchanged":
        ended = " That withdraws your proposal." if written.supersedes else ""
        return visit.done(f"Reaffirmed {name}, with no change to it.{ended}", to=to)
    archived = ", ".join(map(paths.short, written.archived))
    room = f" To make room, {archived} was archived." if archived else ""
    return visit.done(f"{verb} {name}.{room}", to=to, undo=written.run)


def link_from(visit: Visit, source: Note, path: str) -> str:
    """Return the address of a path that a note links to, which is in that note's space and of the same day."""
    return visit.note_url(replace(source, path=path), as_of=visit.query.get("as_of"))


def _requested(visit: Visit) -> tuple[Current, Note]:
    """Return how the note stands, and the text to show: a revision's, a day's, the live one, or else the last."""
    path, revision, as_of = address(visit), visit.number("revision"), visit.query.get("as_of")
    try:
        found = visit.call(read.read, path, revision=revision, as_of=as_of)
    except NotFound:
        if revision or as_of:
            raise
        return (now := visit.call(current, path)), now.note
    now = visit.call(current, found.id)
    # It may have changed between the two reads, and a form must vouch for the text that is shown.
    return replace(now, revision=found.revision) if found.state == "live" else now, found


def _context(visit: Visit, now: Current) -> dict[str, object]:
    """Return what a note's pages need: how it stands `now`, its `home`, and what the visitor `may` do to it here."""
    home = now.note.space
    read_only = home not in (visit.info.name, names.own_space(visit.me.name))
    no_role_at_home = not visit.is_open(home)
    may = {role: not read_only and visit.can(role, home) for role in ("contributor", "owner")}
    rights = {"read_only": read_only, "no_role_at_home": no_role_at_home, "may": may}
    return {"now": now, "home": home, "shows_history": not (no_role_at_home or (read_only and visit.in_user)), **rights}
