"""Finding a space and making one: the switcher, and the list of all that it has no room for."""

from typing import cast

from starlette.responses import Response

from wellkept.memory.access import spaces
from wellkept.memory.retrieval import overview
from wellkept.model import names
from wellkept.model.policy import SpaceKind
from wellkept.web.page import page
from wellkept.web.templating import templates
from wellkept.web.visit import Visit

PAGE = 100
ALL_FIT = 30
"""The switcher lists every space if there are no more than this."""
CHOICES = 10


def switcher(visit: Visit) -> tuple[list[overview.Place], bool]:
    """Return the spaces to offer, and whether that is all. Of many: this one, those above and the next by name."""
    first = visit.call(overview.places, shared=True, limit=ALL_FIT + 1)
    if len(first) <= ALL_FIT:
        return first, True
    here = names.shared_part(visit.info.name)
    above = [it for it in visit.near if it.open and it.name in names.lineage(here)]
    following = visit.call(overview.places, shared=True, after=here, limit=CHOICES)
    offered = {it.name: it for it in [*above, *following, *first[: CHOICES - len(following)]]}
    return [offered[name] for name in sorted(offered)], False


@page("/spaces")
def all_spaces(visit: Visit) -> Response:
    found = _matching(visit, PAGE + 1)
    return visit.render("spaces.html", found=found[:PAGE], next=found[PAGE - 1].name if found[PAGE:] else None)


@page("/spaces/choices")
def choices(visit: Visit) -> Response:
    """The inside of the switcher, for what has been typed in it."""
    if "q" in visit.query:
        found = _matching(visit, CHOICES + 1)
        found, is_all = found[:CHOICES], len(found) <= CHOICES
    else:
        found, is_all = switcher(visit)
    return visit.render("choices.html", found=found, is_all=is_all)


@page("/spaces/new")
def new_space(visit: Visit) -> Response:
    return visit.render("new_space.html")


@new_space.action
def create(visit: Visit) -> Response:
    made = visit.change(spaces.create_space, visit.text("name").strip(), kind=cast(SpaceKind, visit.text("kind")))
    return visit.done(f"Made the space {made.name}.", to=visit.url("/", space=made.name))


def _matching(visit: Visit, limit: int) -> list[overview.Place]:
    search, after = visit.query.get("q", "").strip(), visit.query.get("cursor", "")
    return visit.call(overview.places, shared=True, search=search, after=after, limit=limit)


templates.globals["switcher"] = switcher
