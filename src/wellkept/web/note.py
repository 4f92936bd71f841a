"""One note: its text, its history, and taking it back."""

from contextlib import suppress
from functools import partial

from starlette.responses import Response

from wellkept.memory.history import erase as erasing, exposure, revisions
from wellkept.memory.notes import write
from wellkept.memory.retrieval import overview, read
from wellkept.memory.upkeep import staleness
from wellkept.model import paths
from wellkept.model.errors import Invalid, NotFound
from wellkept.model.results import Note, PublicNote, Written
from wellkept.recall.similarity.overlap import MAX_SIMILAR
from wellkept.web.page import page
from wellkept.web.prose import prose
from wellkept.web.visit import Visit

REVISIONS = 20


@page("/note")
def note(visit: Visit) -> Response:
    try:
        found = asked_for(visit)
    except NotFound:
        with suppress(NotFound):  # An archived note has only its history.
            return past.view(visit)
        raise
    text = prose(without_title(found), found.path, partial(_link, visit, found))
    similar = []
    for id in visit.query.get("similar", "").split()[:MAX_SIMILAR]:
        with suppress(NotFound):
            similar.append(visit.call(read.read, id))
    return visit.render("note.html", note=found, text=text, similar=similar, **_standing(visit, found.space))


@note.action
def archive(visit: Visit) -> Response:
    written = visit.call(write.delete, _path(visit), if_revision=visit.number("seen"))
    return announce(visit, written, "Archived", to=visit.url("/"))


@note.action
def reaffirm(visit: Visit) -> Response:
    return announce(visit, visit.call(staleness.reaffirm, _path(visit)), "Reaffirmed")


@note.action
def replace(visit: Visit) -> Response:
    written = visit.call(write.delete, visit.text("old"), replaced_by=_path(visit))
    return announce(visit, written, "Archived", to=visit.here(similar=None))


@note.action
def erase(visit: Visit) -> Response:
    if visit.text("sure").strip().lower() != "erase":
        raise Invalid("nothing was erased. Type the word erase to confirm.")
    erased = visit.call(erasing.erase, _path(visit))
    return visit.done(f"Erased for good. {erased.notice}", to=visit.url("/"))


@page("/note/history")
def past(visit: Visit) -> Response:
    versions = visit.call(revisions.history, _path(visit), limit=REVISIONS, cursor=visit.query.get("cursor"))
    archived = any(it.state == "live" and it.change == "delete" for it in versions)
    return visit.render("history.html", versions=versions, archived=archived, **_standing(visit, versions[0].space))


@note.action
@past.action
def restore(visit: Visit) -> Response:
    written = visit.call(revisions.restore, _path(visit), revision=visit.number("back_to"))
    return announce(visit, written, "Restored")


past.action(erase)


@page("/note/exposure")
def served(visit: Visit) -> Response:
    newest = visit.call(revisions.history, _path(visit), limit=1)[0]
    found = visit.call(exposure.exposure, _path(visit), limit=200)
    return visit.render("exposure.html", note=newest, found=found, **_standing(visit, newest.space))


@page("/note/file")
def file(visit: Visit) -> Response:
    found = asked_for(visit)
    return visit.download(found.data or found.body.encode(), found.path.rpartition("/")[2])


def asked_for(visit: Visit) -> Note:
    return visit.call(read.read, _path(visit), revision=visit.number("revision"), as_of=visit.query.get("as_of"))


def announce(visit: Visit, written: Written, done: str, to: str | None = None) -> Response:
    """Say what became of a change, and go to where it can be seen."""
    name = paths.short(written.path)
    if written.status in ("pending", "quarantined"):
        waits = f"Your change to {name} waits for a reviewer."
        return visit.done(waits, to=visit.url("/review"), undo=written.run)
    to = to or visit.url(
        "/note", space=written.space, path=written.path, similar=" ".join(it.id for it in written.similar)
    )
    if written.status == "unchanged":
        return visit.done(f"Reaffirmed {name}, with no change to it.", to=to)
    room = f" To make room, {', '.join(map(paths.short, written.archived))} was archived." * bool(written.archived)
    return visit.done(f"{done} {name}.{room}", to=to, undo=written.run)


def without_title(found: Note | PublicNote) -> str:
    first, _, rest = found.body.lstrip().partition("\n")
    return rest if first.startswith("#") and first.strip("# \r") == found.title else found.body


def _link(visit: Visit, source: Note, path: str) -> str:
    """Whoever inherits a note may have no role in its home, so its links stay in the space that they are in."""
    if source.inherited:
        return visit.url("/note", path=f"{source.space}:{path}")
    return visit.url("/note", space=source.space, path=path)


def _path(visit: Visit) -> str:
    return visit.query.get("path", "")


def _standing(visit: Visit, home: str) -> dict[str, object]:
    """A note of another space is read-only here. It links to its home if the visitor has a role there."""
    away = home != visit.info.name
    shut = any(it.name == home and not it.open for it in visit.call(overview.places))
    return {"home": home, "away": away, "shut": shut}
