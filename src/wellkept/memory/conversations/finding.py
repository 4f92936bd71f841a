"""Finding past conversations: by a search, by branch, and by what a new one begins with."""

from dataclasses import replace

from wellkept.memory.access import visibility
from wellkept.memory.conversations.reading import excerpt
from wellkept.memory.core import Session, reads
from wellkept.model.conversations import MAX_HITS, Conversation, Excerpt, id_in
from wellkept.model.handles import SHORT_ID
from wellkept.model.nouns import Space
from wellkept.model.results import Hit, Hits
from wellkept.model.times import just_after, now, parse_time
from wellkept.recall.search import pipeline, related
from wellkept.store import conversations
from wellkept.store.listing import Selection

MAX_RELATED = 3
_CANDIDATES = 6 * MAX_HITS


@reads("search_conversations", "query since until explain", prepare=pipeline.prepare)
def search(
    session: Session, query: str, *, since: str | None = None, until: str | None = None, explain: bool = False
) -> Hits:
    """Return the best message of each of the few past conversations here that best answer a question."""
    if not (space := visibility.open_past(session)):
        return Hits()
    start, end = parse_time(since) if since else None, just_after(until) if until else None
    selection = Selection([space.id], session.home.name, since=start, until=end)
    embedded, _ = session.prepared.within(session.db, selection.spaces)
    hits = pipeline.search(session.db, selection, query, _CANDIDATES, embedded, explain=explain)
    kept = {it.id for it in conversations.current(session.db, space, [id_in(it.path) for it in hits])}
    best: dict[str, Hit] = {}
    for hit in hits:
        if (id := id_in(hit.path)) in kept:
            best.setdefault(id, replace(hit, conversation=id, handle=hit.id[:SHORT_ID]))
    # A conversation that was forked from another repeats its messages.
    found = list({(it.stated_at, it.snippet): it for it in best.values()}.values())[:MAX_HITS]
    session.served += found
    return Hits(found, weak=hits.weak)


@reads("last_conversation", "branch own")
def last(session: Session, branch: str, own: str) -> Excerpt | None:
    """Return both ends of the latest conversation on a branch, or on none that is known, to a new one with id `own`."""
    space, earlier = _earlier(session, own)
    found = next((it for it in earlier if it.branch in (branch, "")), None)
    return _ends(session, space, found) if space and found else None


@reads("related_conversations", "prompt branch own")
def related_to(session: Session, prompt: str, branch: str, own: str) -> list[Excerpt]:
    """Return both ends of the few conversations that seem to be about the same thing as a new one's first prompt."""
    space, earlier = _earlier(session, own)
    if not space:
        return []
    found = related.rank(session.db, space, earlier, prompt, branch, now())
    return [_ends(session, space, it) for it in found[:MAX_RELATED]]


def _earlier(session: Session, own: str) -> tuple[Space | None, list[Conversation]]:
    """Return the open space and its conversations. One with the id `own` that is kept is not new, and gets none."""
    space = visibility.open_past(session)
    found = conversations.current(session.db, space) if space else []
    return space, [] if any(it.id == own for it in found) else found


def _ends(session: Session, space: Space, conversation: Conversation) -> Excerpt:
    return excerpt(session, space, conversation, (1, conversation.exchanges))
