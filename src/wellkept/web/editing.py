"""The form for a new note, an edit, and a proposal that its author revises."""

from contextlib import suppress

from starlette.responses import HTMLResponse, Response

from wellkept.memory.notes import write
from wellkept.memory.retrieval import overview, read
from wellkept.model import paths
from wellkept.model.content import first_words
from wellkept.model.errors import Conflict, Invalid, WellkeptError
from wellkept.model.policy import MAX_TEXT, size_limit
from wellkept.model.results import Note
from wellkept.model.times import last_day
from wellkept.web.note import report_write, requested_note
from wellkept.web.page import page
from wellkept.web.prose import prose
from wellkept.web.visit import Visit


@page("/note/edit")
def editor(visit: Visit) -> Response:
    note = requested_note(visit) if "path" in visit.query else None
    live = None
    # Saving the whole text says that its author has seen what is live, so that is shown beside it.
    if note and (note.state == "pending" or isinstance(visit.error, Conflict)):
        with suppress(WellkeptError):
            live = visit.call(read.read, note.id)
    curated = note is None or paths.section_of(note.path) == "knowledge"
    limit, unit = size_limit(visit.info.policy.max_size) if curated else (MAX_TEXT, "bytes")
    may_write_for_agents = note is None and visit.can("reviewer") and visit.info.kind != "personal"
    agents = visit.call(overview.agents) if may_write_for_agents else []
    return visit.render("editor.html", note=note, live=live, limit=limit, unit=unit, agents=agents)


@editor.action
def save(visit: Visit) -> Response:
    note = requested_note(visit) if "path" in visit.query else None
    body, title, expires = visit.text("body"), visit.text("title").strip(), visit.text("expires")
    path = note.id if note else visit.text("path").strip() or paths.slugify(title or body)
    try:
        written = visit.call(
            write.write,
            path,
            with_line_ends_of(note, body),
            title=_title(note, title, body),
            description=visit.text("description"),
            kind=visit.text("kind"),
            refs=[ref for ref in map(str.strip, visit.text("refs").splitlines()) if ref],
            pinned="pinned" in visit.form,
            expires=None if note and note.expires and expires == str(last_day(note.expires)) else expires,
            agent=visit.text("agent") or None,
            if_revision=visit.number("seen") or 0,
        )
    except Conflict:
        if note is None:
            raise Invalid(f"there is a note at {path}, or in its way, already. Give this one another path.") from None
        raise
    return report_write(visit, written, "Saved")


@editor.action
def preview(visit: Visit) -> Response:
    return HTMLResponse(prose(visit.text("body"), "knowledge/preview.md", lambda it: visit.url("/note", path=it)))


def _title(note: Note | None, typed: str, body: str) -> str | None:
    """Return the title to save: what was typed, a new note's first words, or None to leave a note's own alone."""
    if note is None:
        return typed or first_words(body)
    return None if typed in ("", note.title) else typed


def with_line_ends_of(note: Note | None, body: str) -> str:
    """Return `body` with CRLF if the note has only those. A browser loses them, which would change every line."""
    was_crlf = note and "\r\n" in note.body and "\n" not in note.body.replace("\r\n", "")
    return body.replace("\n", "\r\n") if was_crlf else body
