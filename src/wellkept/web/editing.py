"""The form for a new note, an edit, and a proposal that its author revises."""

from contextlib import suppress
from functools import partial

from starlette.responses import HTMLResponse, Response

from wellkept.memory.notes import verdicts, write
from wellkept.memory.retrieval import overview
from wellkept.memory.retrieval.current import Editable, editable
from wellkept.model import paths
from wellkept.model.content import Draft, first_words
from wellkept.model.errors import Conflict, Invalid, NotFound
from wellkept.model.policy import MAX_TEXT, ONE_PERSON, size_limit
from wellkept.model.times import in_local_zone, last_day
from wellkept.web import forms
from wellkept.web.note import address, link_from, report_write
from wellkept.web.page import page
from wellkept.web.prose import prose
from wellkept.web.visit import Visit


@page("/note/edit")
def editor(visit: Visit) -> Response:
    try:
        now = _current(visit)
    except NotFound:
        if not visit.error:
            raise
        now = None  # It was erased or turned down meanwhile, and what was typed can become a new note.
    note = now.note if now else None
    info = visit.info_of(note.space if note else None)
    curated = note is None or paths.section_of(note.path) == "knowledge"
    limit, unit = size_limit(info.policy.max_size) if curated else (MAX_TEXT, "bytes")
    may_write_for_agents = note is None and visit.can("reviewer") and info.kind not in ONE_PERSON
    agents = visit.call(overview.agents) if may_write_for_agents else []
    sent = visit.text("note").rpartition(":")[2], visit.number("proposal")
    decided = visit.call(verdicts.recent) if visit.text("proposal") else []
    ended = next((it for it in decided if (it.id, it.revision) == sent and it.verdict == "rejected"), None)
    form = _fields(visit, now)
    if ended:  # The text is still what its author wants, so the rejected part is not merged out of it.
        form, visit.difference = forms.Fields({it: visit.text(it) for it in form.values}, form.current), ""
    context = {"now": now, "note": note, "form": form, "info": info, "ended": ended, "agents": agents}
    return visit.render("editor.html", limit=limit, unit=unit, **context)


@editor.action
def save(visit: Visit) -> Response:
    now = _current(visit)
    body, changed = forms.body(visit, now.note.body if now else ""), partial(forms.changed, visit)
    title, refs, pinned, expires = (changed(it) for it in ("title", "refs", "pinned", "expires"))
    title = (title or "").strip()
    draft = Draft(
        address(visit) if now else visit.text("path").strip() or paths.slugify(title or body),
        body.encode(),
        title=title or (None if now else first_words(body)),
        description=changed("description"),
        kind=changed("kind"),
        refs=None if refs is None else [ref for ref in map(str.strip, refs.splitlines()) if ref],
        pinned=None if pinned is None else bool(pinned),
        expires=expires and in_local_zone(expires, "after"),
        agent=visit.text("agent") or None,
    )
    try:
        return report_write(visit, visit.change(write.write_draft, draft, if_revision=None if now else 0), "Saved")
    except Conflict as error:
        if now:
            raise
        what = "a proposal of yours" if error.message.startswith("your proposal") else "a note"
        raise Invalid(f"there is {what} at {draft.path}, or in its way, already. Give this one another path.") from None


@editor.action
def preview(visit: Visit) -> Response:
    if now := _current(visit):
        return HTMLResponse(prose(visit.text("body"), now.note.path, partial(link_from, visit, now.note)))
    path = "knowledge/new.md"
    with suppress(Invalid):
        path = paths.normalise(visit.text("path").strip())
    return HTMLResponse(prose(visit.text("body"), path, lambda it: visit.url("/note", path=it)))


def _current(visit: Visit) -> Editable | None:
    """Return the note that is being edited, or None for a new one, whose form has a field for its path."""
    return visit.call(editable, address(visit)) if address(visit) and "path" not in visit.form else None


def _fields(visit: Visit, now: Editable | None) -> forms.Fields:
    if now is None:
        blank = dict.fromkeys(("title", "body", "description", "expires", "pinned"), "")
        blank |= {"kind": "fact", "refs": visit.query.get("ref", "")}
        return forms.Fields({name: visit.text(name) for name in blank} if visit.error else blank, {})
    note = now.note
    return forms.fields(
        visit,
        "save",
        title=note.title,
        body=note.body,
        description=" ".join(note.description.splitlines()),
        kind=note.kind,
        expires=note.expires and last_day(note.expires),
        refs=note.refs,
        pinned=note.pinned,
    )
