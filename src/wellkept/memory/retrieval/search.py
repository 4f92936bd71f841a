"""Searching, and bringing the vectors up to date. The model runs in each one's first step, outside its transaction."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta

from wellkept.embeddings.engine import Engine
from wellkept.memory.core import Session, reads, writes
from wellkept.memory.retrieval import context
from wellkept.memory.retrieval.read import select
from wellkept.model import names
from wellkept.model.metadata import Metadata
from wellkept.model.nouns import Role
from wellkept.model.paths import Section
from wellkept.model.results import Hits, Indexed
from wellkept.model.times import just_after, parse_time
from wellkept.recall.search import pipeline as searching
from wellkept.store import vectors

MAX_HITS = 1000
INDEX_SECONDS = 1.0


@reads(
    "search",
    "query limit within section prefix kind ref metadata author since until explain",
    route="GET /search",
    prepare=searching.prepare,
)
def search(
    session: Session,
    query: str,
    *,
    limit: Annotated[int, Meta(ge=1, le=MAX_HITS)] = 10,
    within: str | None = None,
    section: Section | None = None,
    prefix: str | None = None,
    kind: str | None = None,
    ref: str | None = None,
    metadata: Metadata | None = None,
    author: str | None = None,
    since: str | None = None,
    until: str | None = None,
    explain: bool = False,
) -> Hits:
    """Find the live notes in view that best answer a question, best first. With no good answer, few or none.

    `within` narrows the search to one space of the view. `since` and `until` are dates or moments, of a message's own
    time or else of the note's last change, and a date includes its whole day. With `explain`, each hit has every
    signal's share of its score. With `metadata`, a note must have each of those keys, with that value or with a list
    that holds it.

    Notes that clash come together, newer first. One that a filter or the limit keeps out is still in `clashes`.
    """
    selection = replace(
        select(session, prefix, kind, ref, within=within, metadata=metadata, current=True),
        section=section,
        author=None if author is None else names.principal_name(author),
        since=None if since is None else parse_time(since),
        until=None if until is None else just_after(until),
    )
    embedded, notice = session.prepared.within(session.db, selection.spaces)
    hits = searching.search(session.db, selection, query, limit, embedded, explain=explain)
    found = [it for group in context.with_rivals(session, hits, selection) for it in group][:limit]
    context.record(session, found)
    return Hits(found, "hybrid" if embedded or not notice else "keyword", notice, hits.weak)


def _catch_up(engine: Engine) -> Indexed:
    done, remaining = engine.catch_up(INDEX_SECONDS) if engine.model else (0, 0)
    return Indexed(model=engine.model, passages=done, remaining=remaining)


@reads("index_some", route="POST /index", prepare=_catch_up, indexes=True)
def index_some(session: Session) -> Indexed:
    """Embed the whole store's passages for about a second, and say how many remain: none if embeddings are off."""
    done: Indexed = session.prepared
    return done


@writes("drop_vectors", route="DELETE /index")
def drop_vectors(session: Session) -> None:
    """Drop every model's vectors, which are then made again. For the store's owners only."""
    session.actor.require(Role.OWNER, session.space(names.ROOT), "drop the vectors")
    vectors.drop_all(session.db)
