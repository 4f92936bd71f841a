"""`context`: the brief and recall in one block, for an application to put in its model's prompt."""

from dataclasses import replace
from typing import Annotated

from msgspec import Meta

from wellkept.embeddings.engine import EmbeddedQuery
from wellkept.memory.access import visibility
from wellkept.memory.core import Session, reads
from wellkept.memory.retrieval.context import compose_brief, with_rivals
from wellkept.memory.retrieval.recall import read_prompt, readings_of
from wellkept.model import paths
from wellkept.model.messages import is_systems
from wellkept.model.metadata import Metadata, wanted
from wellkept.model.policy import ONE_PERSON
from wellkept.model.results import Context, Hit
from wellkept.recall.brief import frame_size
from wellkept.recall.context import compose
from wellkept.recall.search import pipeline
from wellkept.store import listing
from wellkept.store.listing import Selection

MAX_RECALLED, MAX_FOUND = 5, 200
FAR_BEHIND = 8.0
"""A match whose score is this far below the best one's is left out, even if there is room."""
_TOKENS_A_MATCH, _BYTES_A_TOKEN = 16, 4


@reads("context", "prompt tokens metadata", route="POST /context", prepare=read_prompt, always_exposes=True)
def context(
    session: Session,
    prompt: str,
    *,
    tokens: Annotated[int, Meta(ge=1, le=100_000)] = 1000,
    metadata: Metadata | None = None,
) -> Context:
    """Return one block for a model's prompt: standing facts, then the notes and past messages that bear on `prompt`.

    All are dated, newer before older. The block keeps within `tokens`, by an estimate that errs on the high side.
    `metadata` is a filter, as in `search`. What it holds shows in `exposure`, even outside a run.
    """
    home, view = session.home, visibility.view(session)
    # Messages skip review, so only those of the home space count.
    selection = replace(visibility.live_notes(session, view, current=True, pairs=wanted(metadata)), whole=home.id)
    readings, notice = readings_of(session, selection)
    matches = with_rivals(session, _matches(session, selection, readings, tokens // _TOKENS_A_MATCH), selection)
    brief = compose_brief(session, frame_size(home) + tokens * _BYTES_A_TOKEN)
    passing = (it for it in brief.shown if not selection.pairs or listing.includes(session.db, selection, it.id))
    briefed = with_rivals(session, [Hit(**vars(it), score=0, snippet="") for it in passing], selection)
    texts, places = listing.texts_and_places(session.db, [it.id for group in (*briefed, *matches) for it in group])
    personal = {it.name for it in view if it.kind in ONE_PERSON}
    block = compose(prompt, briefed, matches, texts, places, home.name, personal, tokens)
    session.served += (items := tuple(it.hit for it in block.items))
    return Context(
        text=block.text,
        items=items,
        tokens=block.tokens,
        omitted=len(block.left_out),
        mode="hybrid" if any(readings.values()) or not notice else "keyword",
        notice=notice,
    )


def _matches(session: Session, selection: Selection, readings: dict[str, EmbeddedQuery | None], room: int) -> list[Hit]:
    """Return the notes that recall is sure of, and then what a search finds among notes and messages, best first."""
    recalled = pipeline.bearing_on(session.db, replace(selection, section="knowledge"), readings, MAX_RECALLED)
    prompt, embedded = next(iter(readings.items()))
    found = pipeline.search(session.db, selection, prompt, min(MAX_RECALLED + room, MAX_FOUND), embedded, explain=False)
    near = [it for it in found if it.score > found[0].score - FAR_BEHIND]
    return list({it.id: it for it in [*recalled, *near] if _may_be_given(it)}.values())


def _may_be_given(hit: Hit) -> bool:
    section = paths.section_of(hit.path)
    return section == "knowledge" or (section == "chat" and not is_systems(hit.title))
