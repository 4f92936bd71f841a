"""One note: its text, its history, and taking it back."""

from contextlib import suppress
from functools import partial

from starlette.responses import Response

from wellkept.memory.history import erase as erasing, exposure, revisions
from wellkept.memory.notes import write
from wellkept.memory.retrieval import overview, read
from wellkept.memory.upkeep import clashes, staleness
from wellkept.model import paths
from wellkept.model.errors import Conflict, Invalid, NotFound
from wellkept.model.results import Note, PublicNote, Written
from wellkept.recall.similarity.overlap import MAX_SIMILAR
from wellkept.web.page import page
from wellkept.web.prose import prose
from wellkept.web.visit import Visit, attachment

REVISIONS = 20


@page("/note")
def note(visit: Visit) -> Response:
    try:
        found = requested_note(visit)
    except NotFound:
        with suppress(NotFound):  # An archived note has only its history.
            return history.view(visit)
        raise
    text = prose(without_title(found), found.path, partial(_link, visit, found))
    similar = []
    for id in visit.query.get("similar", "").split()[:MAX_SIMILAR]:
        with suppress(NotFound):
            similar += [] if id in {it.id for it in found.clashes} else [visit.call(read.read, id)]
    return visit.render("note.html", note=found, text=text, similar=similar, **_home_context(visit, found.space))


@note.action
def archive(visit: Visit) -> Response:
    written = visit.call(write.delete, _path(visit), if_revision=visit.number("seen"))
    return report_write(visit, written, "Archived", to=visit.url("/"))


@note.action
def reaffirm(visit: Visit) -> Response:
    return report_write(visit, visit.call(staleness.reaffirm, _path(visit)), "Reaffirmed")


@note.action
def replace(visit: Visit) -> Response:
    written = visit.call(write.delete, visit.text("old"), replaced_by=_path(visit))
    return report_write(visit, written, "Archived", to=visit.here(similar=None))


@note.action
def settle(visit: Visit) -> Response:
    """Keep one note of a clash, or both. The page may be old, so the clash must be the one that it showed."""
    kept, both = visit.call(read.read, visit.text("keep")), bool(visit.text("both"))
    if {it.id for it in kept.clashes} - set(visit.text("shown").split()):
        raise Conflict("that note clashes with others too, so nothing was changed. Settle it on its own page.")
    results = visit.call(clashes.settle, kept.id, both=both)
    if not results:
        return visit.done("That clash has been settled already.")
    if both:
        return visit.done("Kept both. They are no longer shown as clashing.", undo=results[0].run)
    to = visit.url("/note", path=kept.id) if "path" in visit.query else visit.here()
    if waiting := [it for it in results if it.status == "pending"]:
        return report_write(visit, waiting[0], "Archived")
    return visit.done(f"Archived {', '.join(paths.short(it.path) for it in results)}.", to=to, undo=results[0].run)


@note.action
def erase(visit: Visit) -> Response:
    if visit.text("sure").strip().lower() != "erase":
        raise Invalid("nothing was erased. Type the word erase to confirm.")
    erased = visit.call(erasing.erase, _path(visit))
    return visit.done(f"Erased for good. {erased.notice}", to=visit.url("/"))


@page("/note/history")
def history(visit: Visit) -> Response:
    versions = visit.call(revisions.history, _path(visit), limit=REVISIONS, cursor=visit.query.get("cursor"))
    archived = any(it.state == "live" and it.change == "delete" for it in versions)
    return visit.render("history.html", versions=versions, archived=archived, **_home_context(visit, versions[0].space))


@note.action
@history.action
def restore(visit: Visit) -> Response:
    written = visit.call(revisions.restore, _path(visit), revision=visit.number("back_to"))
    return report_write(visit, written, "Restored")


history.action(erase)


@page("/note/exposure")
def exposure_page(visit: Visit) -> Response:
    newest = visit.call(revisions.history, _path(visit), limit=1)[0]
    found = visit.call(exposure.exposure, _path(visit), limit=200)
    return visit.render("exposure.html", note=newest, found=found, **_home_context(visit, newest.space))


@page("/note/file")
def download(visit: Visit) -> Response:
    found = requested_note(visit)
    name = found.path.rpartition("/")[2]
    return Response(found.data or found.body.encode(), 200, attachment(name), "application/octet-stream")


def requested_note(visit: Visit) -> Note:
    return visit.call(read.read, _path(visit), revision=visit.number("revision"), as_of=visit.query.get("as_of"))


def report_write(visit: Visit, written: Written, verb: str, to: str | None = None) -> Response:
    """Redirect with a notice of what became of a change: to the queue if it waits, or else `to` a page or its note."""
    name = paths.short(written.path)
    if written.status in ("pending", "quarantined"):
        waits = f"Your change to {name} waits for a reviewer."
        return visit.done(waits, to=visit.url("/review"), undo=written.run)
    to = to or visit.url(
        "/note", space=written.space, path=written.path, similar=" ".join(it.id for it in written.similar)
    )
    if written.status == "unchanged":
        return visit.done(f"Reaffirmed {name}, with no change to it.", to=to)
    archived = ", ".join(map(paths.short, written.archived))
    room = f" To make room, {archived} was archived." if archived else ""
    return visit.done(f"{verb} {name}.{room}", to=to, undo=written.run)


def without_title(found: Note | PublicNote) -> str:
    """Return a note's body without a first heading that only repeats its title."""
    first, _, rest = found.body.lstrip().partition("\n")
    return rest if first.startswith("#") and first.strip("# \r") == found.title else found.body


def _link(visit: Visit, source: Note, path: str) -> str:
    """Return the address of a path that a note links to. An inherited note's opens in this space, not its home."""
    if source.inherited:
        return visit.url("/note", path=f"{source.space}:{path}")
    return visit.url("/note", space=source.space, path=path)


def _path(visit: Visit) -> str:
    return visit.query.get("path", "")


def _home_context(visit: Visit, home: str) -> dict[str, object]:
    """Return a note's space as `home`, `read_only` if that is not this one, and `no_role_at_home`, for templates."""
    read_only = home != visit.info.name
    no_role_at_home = any(it.name == home and not it.open for it in visit.call(overview.places))
    return {"home": home, "read_only": read_only, "no_role_at_home": no_role_at_home}
