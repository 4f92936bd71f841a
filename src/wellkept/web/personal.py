"""My memory: the notes that follow one person into every run that they launch."""

from starlette.responses import Response

from wellkept.memory.access import spaces
from wellkept.memory.notes import write
from wellkept.memory.retrieval import read
from wellkept.memory.upkeep import suggestions
from wellkept.model.names import ME
from wellkept.model.policy import size_limit
from wellkept.model.results import Page
from wellkept.web.import_export import export_response
from wellkept.web.page import page
from wellkept.web.visit import Visit

PAGE = 100


@page("/me")
def my_memory(visit: Visit) -> Response:
    client = visit.client_in(ME)
    info = client.call(spaces.info)
    if not info.memory:
        return visit.render("me.html", info=info)
    found = client.call(read.list_notes, limit=PAGE, cursor=visit.query.get("cursor"))
    notes = Page([client.call(read.read, it.id) for it in found], found.next_cursor)
    limit, unit = size_limit(info.policy.max_size)
    suggested = client.call(suggestions.list_suggestions)
    return visit.render("me.html", info=info, notes=notes, suggestions=suggested, limit=limit, unit=unit)


@my_memory.action
def add(visit: Visit) -> Response:
    written = visit.client_in(ME).call(write.remember, visit.text("body").strip())
    return visit.done("Saved.", undo=written.run)


@my_memory.action
def change(visit: Visit) -> Response:
    client = visit.client_in(ME)
    written = client.call(write.write, visit.text("id"), visit.text("body"), if_revision=visit.number("seen"))
    return visit.done("Saved.", undo=written.run)


@my_memory.action
def delete(visit: Visit) -> Response:
    written = visit.client_in(ME).call(write.delete, visit.text("id"))
    return visit.done("Deleted.", undo=written.run)


@my_memory.action
def save_to_me(visit: Visit) -> Response:
    written = visit.client_in(ME).call(suggestions.accept_suggestion, visit.text("id"), to="me")
    return visit.done("Saved." if written.status != "quarantined" else "It is in your quarantine.", undo=written.run)


@my_memory.action
def propose(visit: Visit) -> Response:
    written = visit.client_in(ME).call(suggestions.accept_suggestion, visit.text("id"), to="team")
    return visit.done(f"It is {written.status} in {written.space}.", undo=written.run)


@my_memory.action
def dismiss(visit: Visit) -> Response:
    visit.client_in(ME).call(suggestions.dismiss_suggestion, visit.text("id"))
    return visit.done("Dismissed.")


@my_memory.action
def switch(visit: Visit) -> Response:
    info = visit.client_in(ME).call(spaces.configure, {"memory": visit.text("memory")})
    return visit.done("Memory is on." if info.memory else "Memory is off. Nothing was deleted.")


@my_memory.action
def export(visit: Visit) -> Response:
    return export_response(visit.client_in(ME), "my-memory", as_json=True)
