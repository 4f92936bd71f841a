"""Undoing a run: a preview, and then exactly what it showed."""

from collections import Counter
from typing import cast

from starlette.responses import Response

from wellkept.memory.history import undo
from wellkept.memory.history.undo import SHOWN
from wellkept.model.diffs import field_diff
from wellkept.model.errors import Forbidden
from wellkept.model.results import Outcome, Report
from wellkept.text.counts import counted
from wellkept.web.page import page
from wellkept.web.visit import Visit

_WILL = {
    "live": "goes back to what it was",
    "deleted": "is archived",
    "withdrawn": "its proposal is withdrawn",
    "pending": "the undo waits for review",
    "unchanged": "is as it was already",
    "conflict": "is in conflict",
}
_DID = {
    "live": "{notes} put back",
    "deleted": "{notes} archived",
    "withdrawn": "{proposals} withdrawn",
    "pending": "{changes} waiting for a reviewer",
    "conflict": "{notes} in conflict left alone",
}


@page("/run/undo", may_wait=True)
def undo_preview(visit: Visit) -> Response:
    id = visit.query.get("run", "")
    try:
        effect = visit.call(undo.undo, id, dry_run=True)
    except Forbidden as error:
        return visit.render("undo.html", id=id, refusal=error.message)
    stuck = [it for it in effect.items if it.status == "conflict"]
    # One that has an error's code finds no room, and force cannot help it.
    forced = visit.call(undo.undo, id, conflicts="force", dry_run=True) if any(not it.code for it in stuck) else None
    # What takes another note along comes first, so that it is not among those left out.
    changes = sorted((it for it in effect.items if it.status != "conflict"), key=lambda it: not it.archived)
    rest = Counter(_WILL.get(it.status, it.status) for it in changes[SHOWN:])
    lines = [f"{it.path}: {_will(it)}" for it in (*changes[:SHOWN], *stuck[:SHOWN])]
    left_out = len(effect.items) - len(lines)
    summary = "\n".join([*lines, f"and {left_out:,} more"] if left_out else lines)
    if visit.error and "was_effect" in visit.form:
        visit.difference = field_diff("what will happen", visit.text("was_effect"), summary)
    context = {"effect": effect, "changes": changes, "stuck": stuck, "forced": forced, "summary": summary}
    context |= {"will": _will, "rest": rest, "shown": SHOWN}
    return visit.render("undo.html", id=id, refusal=None, **context)


@undo_preview.action
def undo_run(visit: Visit) -> Response:
    conflicts = cast(undo.OnConflict, visit.text("conflicts") or "stop")
    report = visit.change(undo.undo, visit.query.get("run", ""), conflicts=conflicts)
    reversible = any(it.status in ("live", "deleted") for it in report.items)
    return visit.done(_outcome(report), to=visit.url("/activity"), undo=report.run if reversible else None)


def _will(it: Outcome) -> str:
    what = it.reason if it.status == "live" and it.reason else _WILL.get(it.status, it.status)
    return what + (f", and {', '.join(it.archived)} is archived to make room" if it.archived else "")


def _outcome(report: Report) -> str:
    counts = Counter[str](it.status for it in report.items if it.status in _DID)
    amounts = [
        _DID[status].format(**{f"{noun}s": counted(number, noun) for noun in ("note", "proposal", "change")})
        for status, number in counts.items()
    ]
    done, open = counts.keys() & {"live", "deleted", "withdrawn"}, counts.keys() & {"pending", "conflict"}
    verdict = "Nothing was undone" if not done else "The run is partly undone" if open else "The run is undone"
    return f"{verdict}: {', '.join(amounts) or 'every note is as it was before the run'}."
