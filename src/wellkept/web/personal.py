"""My memory: the notes that follow one person into every run that they launch."""

from starlette.responses import Response

from wellkept.memory.access import spaces
from wellkept.memory.notes import write
from wellkept.memory.retrieval import read
from wellkept.memory.upkeep import suggestions
from wellkept.model.names import ME
from wellkept.model.policy import size_limit
from wellkept.web.import_export import exported
from wellkept.web.page import page
from wellkept.web.visit import Visit

PAGE = 100


@page("/me")
def mine(visit: Visit) -> Response:
    client = visit.within(ME)
    info = client.call(spaces.info)
    found = client.call(read.list_notes, limit=PAGE, cursor=visit.query.get("cursor")) if info.memory else None
    notes = [client.call(read.read, it.id) for it in found or ()]
    limit, unit = size_limit(info.policy.max_size)
    suggested = client.call(suggestions.list_suggestions) if info.memory else []
    return visit.render(
        "me.html",
        suggestions=suggested,
        info=info,
        notes=notes,
        next_cursor=found and found.next_cursor,
        limit=limit,
        unit=unit,
    )


@mine.action
def add(visit: Visit) -> Response:
    written = visit.within(ME).call(write.remember, visit.text("body").strip())
    return visit.done("Saved.", undo=written.run)


@mine.action
def change(visit: Visit) -> Response:
    client = visit.within(ME)
    written = client.call(write.write, visit.text("id"), visit.text("body"), if_revision=visit.number("seen"))
    return visit.done("Saved.", undo=written.run)


@mine.action
def delete(visit: Visit) -> Response:
    written = visit.within(ME).call(write.delete, visit.text("id"))
    return visit.done("Deleted.", undo=written.run)


@mine.action
def save_to_me(visit: Visit) -> Response:
    written = visit.within(ME).call(suggestions.accept_suggestion, visit.text("id"), to="me")
    return visit.done("Saved." if written.status != "quarantined" else "It is in your quarantine.", undo=written.run)


@mine.action
def propose(visit: Visit) -> Response:
    written = visit.within(ME).call(suggestions.accept_suggestion, visit.text("id"), to="team")
    return visit.done(f"It is {written.status} in {written.space}.", undo=written.run)


@mine.action
def dismiss(visit: Visit) -> Response:
    visit.within(ME).call(suggestions.dismiss_suggestion, visit.text("id"))
    return visit.done("Dismissed.")


@mine.action
def switch(visit: Visit) -> Response:
    info = visit.within(ME).call(spaces.configure, {"memory": visit.text("memory")})
    return visit.done("Memory is on." if info.memory else "Memory is off. Nothing was deleted.")


@mine.action
def export(visit: Visit) -> Response:
    return exported(visit, visit.within(ME), "my-memory", as_json=True)
