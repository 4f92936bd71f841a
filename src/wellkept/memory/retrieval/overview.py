"""What the web app navigates by: spaces, folders, refs, agents, and how much waits. None of it grows with the notes."""

import re
from dataclasses import replace
from datetime import datetime
from typing import get_args

from wellkept.memory.access import visibility
from wellkept.memory.access.spaces import Words
from wellkept.memory.core import Limit, Session, reads
from wellkept.memory.history.as_of import Moment, past_view
from wellkept.memory.retrieval.context import compose_brief
from wellkept.memory.retrieval.read import select
from wellkept.model import names, paths
from wellkept.model.nouns import Role
from wellkept.model.policy import SpaceKind
from wellkept.model.records import Record
from wellkept.model.results import Entry
from wellkept.store import folders, listing, notes, principals, revisions, runs, spaces
from wellkept.text.passages import SNIPPET

MAX_LISTED = 200
MAX_LEFT_OUT = 50
_PROSE = re.compile(r"(?m)^(?!#|```)(?=.*\w)(?: *[-*>] )?(?:\[[ x]\] )?(.+)")


class Queue(Record):
    """What waits for a reviewer, of all that the caller can see."""

    pending: int
    oldest: datetime | None
    quarantined: int


class Place(Record):
    """A space's name and kind. One that is not `open` only lends its live notes to a space below it."""

    name: str
    kind: SpaceKind
    in_view: bool
    open: bool


class Folder(Record):
    """A folder and how many live notes it holds. Under `kv/`, `task` is the namespace of the runs that own it."""

    path: str
    notes: int
    task: str | None


class Agent(Record):
    """An agent and its own space. With no `role`, it has the rights of whoever launches it."""

    name: str
    role: str | None
    space: str
    memory: bool


class BriefInFull(Record):
    """A brief, and the first of the `omitted` notes."""

    text: str
    budget: int
    omitted: int
    left_out: tuple[Entry, ...]


@reads("queue")
def queue(session: Session) -> Queue:
    """Count the proposals and quarantined notes that you may see here and below. `oldest` is of the proposals."""
    waiting = revisions.count_held(session.db, visibility.revisions_in(session))
    pending, oldest = waiting.get("pending", (0, None))
    return Queue(pending=pending, oldest=oldest, quarantined=waiting.get("quarantined", (0,))[0])


@reads("places", "shared search limit after")
def places(
    session: Session, *, shared: bool = False, search: Words = "", limit: Limit | None = None, after: Words = ""
) -> list[Place]:
    """List the spaces that you can read, by name alone. Conversations are left out, since there is no end to them.

    `shared` keeps only the open ones that are nobody's own. The rest is as for `list_spaces`.
    """
    if shared:
        chosen = visibility.readable(session.actor).narrowed(spaces.SHARED)
    else:
        chosen = visibility.listed(session).narrowed("z.kind <> 'conversation'")
    return _places(session, spaces.names_of(session.db, chosen, search=names.fold(search), after=after, limit=limit))


@reads("places_near")
def places_near(session: Session) -> list[Place]:
    """List the `places` that are this space, above it or in view, and the first agents' own spaces within it."""
    home = session.home.name
    agents = spaces.agents_in(visibility.listed(session), home)
    found = [] if names.is_own(home) else spaces.names_of(session.db, agents, kind="agent", limit=MAX_LISTED)
    return _places(session, sorted({*names.lineage(home)[:-1], *_in_view(session), *found}))


@reads("tree", "prefix within")
def tree(session: Session, prefix: str = "", *, within: str | None = None) -> list[Folder]:
    """List the sections in view, and the folders beside and below each step of `prefix`, in the order of a tree."""
    selection = select(session, prefix, None, None, within=within or session.actor.user_space)
    steps = paths.fold(selection.prefix or "").split("/")
    tasks = runs.namespaces(session.db, session.home.name) if steps[0] == "kv" else {}

    def below(parent: str, depth: int) -> list[Folder]:
        counts, found = folders.inside(session.db, selection.spaces, parent, MAX_LISTED), []
        for name in counts if parent else sorted(counts, key=get_args(paths.Section).index):
            path = f"{parent}/{name}".lstrip("/")
            found.append(Folder(path=path, notes=counts[name], task=tasks.get(path)))
            found += below(path, depth + 1) if steps[depth : depth + 1] == [name] else []
        return found

    return below("", 0)


@reads("openings", "ids")
def first_lines(session: Session, ids: list[str]) -> dict[str, str]:
    """Return by id the first line of text, headings aside, of each of these notes that is live and in view."""
    return {id: line[1][:300] for id, text in _texts(session, ids).items() if (line := _PROSE.search(text))}


@reads("excerpts", "snippets")
def excerpts(session: Session, snippets: dict[str, str]) -> dict[str, str]:
    """Return the snippets of hits, by id, with the line breaks that they have in their notes."""
    found = {}
    for id, text in _texts(session, list(snippets)).items():
        words = snippets.get(id, "").strip("…").split()[:SNIPPET]
        found[id] = part[0] if words and (part := re.search(r"\s+".join(map(re.escape, words)), text)) else ""
    return found


@reads("list_refs")
def list_refs(session: Session) -> list[str]:
    """List the refs that notes in view carry."""
    return sorted(
        listing.known_refs(session.db, select(session, None, None, None, within=session.actor.user_space).spaces)
    )


@reads("agents")
def agents(session: Session) -> list[Agent]:
    """List the agents with a role here or above, and all that have none of their own, with each memory switch."""
    home = session.home
    session.actor.require(Role.READER, home, "list agents")
    members = principals.members(session.db, names.lineage(home.name))
    roles = dict.fromkeys(principals.launched_agents(session.db)) | {
        it.name: it.role for it in members if it.kind == "agent"
    }
    own = {name: session.space(names.own_space(name, home.name)) for name in sorted(roles)}
    on = {name: visibility.memory_setting(session, space).on for name, space in own.items()}
    return [Agent(name=name, role=roles[name], space=space.name, memory=on[name]) for name, space in own.items()]


@reads("brief_in_full", "as_of")
def brief_in_full(session: Session, as_of: Moment | None = None) -> BriefInFull:
    """Return the brief with its budget and, unless it is of the past, the first notes that did not fit."""
    budget = session.home.policy.brief_budget
    then = past_view(session, as_of) if as_of else None
    made = compose_brief(session, budget, past=then)
    selection, shown = visibility.live_notes(session, current=True), {it.id for it in made.shown}
    left_out = [
        entry
        for section in (() if as_of else ("soul", "knowledge"))
        for entry in listing.page(session.db, replace(selection, section=section), len(shown) + MAX_LEFT_OUT, None)
        if entry.id not in shown
    ]
    return BriefInFull(text=made.text, budget=budget, omitted=made.omitted, left_out=tuple(left_out[:MAX_LEFT_OUT]))


def _in_view(session: Session) -> set[str]:
    return {space.name for space in visibility.view(session)} if visibility.is_open(session, session.home) else set()


def _places(session: Session, wanted: list[str]) -> list[Place]:
    view = _in_view(session)
    return [
        Place(name=it.name, kind=it.kind, in_view=it.name in view, open=visibility.sees_history(session, it))
        for it in session.existing(wanted)
        if it.kind != "conversation" and session.actor.role(it)
    ]


def _texts(session: Session, ids: list[str]) -> dict[str, str]:
    """Return by id the text of each of these notes that is live, and is in view or the caller's past message."""
    rows = [note.id for id in ids if names.is_id(id) for note in notes.with_id(session.db, id)]
    within = filter(None, (*visibility.view(session), visibility.open_past(session)))
    found = listing.entries(session.db, visibility.live_notes(session, within, ids=rows))
    return {found[row].id: text for row, text in listing.texts(session.db, list(found)).items()}
