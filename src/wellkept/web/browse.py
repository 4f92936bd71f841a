"""Finding notes: by folder, by search and by ref, and as an agent gets them."""

import re
from collections.abc import Iterable
from typing import Any

from starlette.responses import Response

from wellkept.api import conversations
from wellkept.api.client import Client
from wellkept.memory.access import spaces
from wellkept.memory.conversations import reading
from wellkept.memory.retrieval import overview, read, search
from wellkept.model import names, paths
from wellkept.model.errors import NotFound
from wellkept.model.results import Entry, Hit
from wellkept.web.page import page
from wellkept.web.prose import is_markdown, plain_text, prose, without_heading
from wellkept.web.visit import Visit

PAGE = 50
HITS = 50
MAX_SNIPPET_SOURCE = 2048


@page("/")
def browse(visit: Visit) -> Response:
    query, info = visit.query, visit.info
    if not info.memory:
        return visit.render("off.html")
    scope, prefix = query.get("scope"), query.get("prefix", "")
    # An agent's own space is open to its reviewers, but is in nobody else's view.
    client = visit.client_in(scope if scope and names.holder_of(scope) else visit.space)
    filters: dict[str, Any] = {"within": scope, "kind": query.get("kind")}
    more = 0
    if words := query.get("q", "").strip():
        # A longer search may order its hits a little otherwise, so more of them are shown from the top, not as pages.
        shown = min(visit.number("hits") or HITS, search.MAX_HITS - 1)
        found: Any = conversations.search(client, words, limit=shown + 1, prefix=prefix, **filters)
        more = len(found) > shown and min(3 * shown, search.MAX_HITS - 1)
        del found[shown:]
        if words.isalpha():  # Half a word has no meaning, so what is merely near it comes after what completes it.
            begins = re.compile(rf"(?i)\b{words}")
            found.sort(key=lambda it: (bool(it.conversation), not begins.search(f"{it.title} {it.snippet}")))
        snippets = _excerpts(client, found)
    else:
        as_of = query.get("as_of")
        found = client.call(read.list_notes, prefix, as_of=as_of, limit=PAGE, cursor=query.get("cursor"), **filters)
        snippets = {} if as_of else _snippets(client, found)
    scopes = [it for it in visit.near if it.in_view or it.kind == "agent"]
    folders = client.call(overview.tree, prefix or "knowledge", within=scope)
    inner = [it for it in folders if "/" in it.path]
    prefix = paths.fold(prefix)
    return visit.render(
        "browse.html",
        found=found,
        snippets=snippets,
        folders=folders,
        inner=inner,
        scopes=scopes,
        prefix=prefix,
        more=more,
    )


@page("/conversation")
def conversation(visit: Visit) -> Response:
    if not (found := visit.call(reading.show, visit.query.get("id", ""))):
        raise NotFound("you have no such past conversation in this space. It may have been forgotten.")
    texts = {it.id: prose(it.text, "chat/message.md", lambda _: "") for it in found.messages if it.speaker == "agent"}
    return visit.render("conversation.html", it=found.conversation, messages=found.messages, texts=texts)


@page("/refs")
def refs(visit: Visit) -> Response:
    if not (ref := visit.query.get("ref", "").strip()):
        every, start = visit.call(overview.list_refs), visit.number("cursor") or 0
        end = start + overview.MAX_LISTED
        return visit.render("refs.html", refs=every[start:end], next_cursor=end if end < len(every) else None)
    ref = ref if ":" in ref else f"{'table' if visit.info.kind == 'resource' else 'file'}:{ref}"
    found = visit.call(read.list_notes, ref=ref, limit=PAGE, cursor=visit.query.get("cursor"))
    return visit.render("ref.html", ref=ref, found=found, snippets=_snippets(visit.client_in(visit.space), found))


@page("/brief")
def brief(visit: Visit) -> Response:
    agents = [it.name for it in visit.call(overview.agents)]
    agent = visit.query.get("agent") or next(iter(agents), "claude")
    client = visit.client_in(visit.space, agent)
    found = client.call(overview.brief_in_full, visit.query.get("as_of")) if client.call(spaces.info).memory else None
    return visit.render("brief.html", agents=list(dict.fromkeys([*agents, agent])), agent=agent, brief=found)


def _snippets(client: Client, found: list[Entry]) -> dict[str, str]:
    """Return the opening words, by id, of the short Markdown notes that have no description."""
    short = [it for it in found if it.size <= MAX_SNIPPET_SOURCE and not it.description and it.path.endswith(".md")]
    return first_lines(client, short)


def first_lines(client: Client, found: Iterable[Entry]) -> dict[str, str]:
    """Return by id the first line of each note, as plain text."""
    return {id: plain_text(line) for id, line in client.call(overview.first_lines, [it.id for it in found]).items()}


def _excerpts(client: Client, found: list[Hit]) -> dict[str, str]:
    """Return by id the part of each hit that matched, as plain text."""
    parts = client.call(overview.excerpts, {it.id: it.snippet for it in found if is_markdown(it.path)})

    def excerpt(hit: Hit) -> str:
        if not (part := parts.get(hit.id)):
            return hit.snippet
        words = plain_text(without_heading(part, hit.title))
        return "…" * hit.snippet.startswith("…") + words + "…" * hit.snippet.endswith("…")

    return {it.id: excerpt(it) for it in found}
