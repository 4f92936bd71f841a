"""Moving a space: first what that would change, and then the move."""

from starlette.responses import Response

from wellkept.memory.access.moving import move_space
from wellkept.model.errors import WellkeptError
from wellkept.web.page import page
from wellkept.web.visit import Visit


@page("/settings/move", may_wait=True)
def moving(visit: Visit) -> Response:
    shown = None
    if to := visit.query.get("to", "").strip():
        try:
            shown = visit.call(move_space, to, dry_run=True)
        except WellkeptError as error:
            visit.error = visit.error or error
    return visit.render("move.html", move=shown)


@moving.action
def move(visit: Visit) -> Response:
    moved = visit.change(move_space, visit.text("to"))
    notice = f"Moved {moved.old_name} to {moved.name}. The old name keeps leading here."
    return visit.done(notice, to=visit.url("/settings/policy", space=moved.name))
