"""What happened: runs and the audit log."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import astuple, fields
from typing import Any

from starlette.responses import Response, StreamingResponse

from wellkept.memory.history import runs
from wellkept.model.errors import NotFound
from wellkept.model.results import Event, Page
from wellkept.web.page import page
from wellkept.web.visit import Visit, attachment

PAGE = 20
CHANGES = 200
EVENTS = 100
EXPORT_PAGE = 5000


@page("/activity")
def activity(visit: Visit) -> Response:
    found = visit.call(runs.activity, limit=PAGE, changes=5, cursor=visit.query.get("cursor"))
    return visit.render("activity.html", runs=found)


@page("/run")
def run(visit: Visit) -> Response:
    found = visit.call(runs.activity, visit.query.get("run", ""), changes=CHANGES)
    if not found:
        raise NotFound(f"this run changed nothing that you can see from {visit.place(visit.info.name)}.")
    return visit.render("run.html", run=found[0])


@page("/audit")
def audit(visit: Visit) -> Response:
    return visit.render("audit.html", events=_events(visit, EVENTS, visit.query.get("cursor")))


@page("/audit.csv")
def audit_export(visit: Visit) -> Response:
    def pages(events: Page[Event]) -> Iterator[str]:
        yield "\ufeff" + _csv([[it.name for it in fields(Event)]]) + _csv(map(astuple, events))
        while events.next_cursor:
            events = _events(visit, EXPORT_PAGE, events.next_cursor)
            yield _csv(map(astuple, events))

    return StreamingResponse(pages(_events(visit, EXPORT_PAGE, None)), 200, attachment("audit.csv"), "text/csv")


def _events(visit: Visit, limit: int, cursor: str | None) -> Page[Event]:
    filters = {name: visit.query.get(name, "").strip() or None for name in ("path", "run", "principal", "action")}
    return visit.call(runs.audit, limit=limit, cursor=cursor, **filters)


def _csv(rows: Iterable[Iterable[Any]]) -> str:
    """Return rows as CSV, with a quote before each cell that a spreadsheet would run as a formula, such as `@me`."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [f"'{it}" if str(it).startswith(tuple("=+-@\t\r")) else it for it in row] for row in rows
    )
    return text.getvalue()
