"""Recall: the notes that bear on a prompt, or none."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta

from wellkept.embeddings.engine import EmbeddedQuery, Engine, Query
from wellkept.memory.core import Session, reads
from wellkept.memory.retrieval import context
from wellkept.model.results import Recalled
from wellkept.recall.search import pipeline, prompts
from wellkept.store.listing import Selection

USUAL_LIMIT = 3


def read_prompt(engine: Engine, prompt: str, previous: str = "", **_: object) -> dict[str, Query]:
    """Return each reading of a prompt with its embedding."""
    readings = prompts.readings(prompt, previous)
    return {text: engine.embed_query(prompts.ends(text, prompts.MAX_EMBEDDED)) for text in readings}


def readings_of(session: Session, within: Selection) -> tuple[dict[str, EmbeddedQuery | None], str | None]:
    """Return what `read_prompt` made, ready for a search, and any notice."""
    found = {text: query.within(session.db, within.spaces) for text, query in session.prepared.items()}
    return {text: embedded for text, (embedded, _) in found.items()}, next(iter(found.values()))[1]


@reads("recall", "prompt limit explain", route="POST /recall", prepare=read_prompt)
def recall(
    session: Session, prompt: str, *, limit: Annotated[int, Meta(ge=1, le=20)] = USUAL_LIMIT, explain: bool = False
) -> Recalled:
    """Return the knowledge notes that bear on a prompt, and the text that gives them to an agent. Often there are none.

    With `explain`, each hit has every signal's share of its score.
    """
    readings, notice = readings_of(session, knowledge := context.knowledge(session))
    hits = pipeline.bearing_on(session.db, knowledge, readings, limit, explain=explain)
    given, text = context.serve(session, hits, limit=limit)
    framed, by_meaning = context.framed(text, "this prompt"), any(readings.values()) or not notice
    return Recalled(items=tuple(given), text=framed, mode="hybrid" if by_meaning else "keyword", notice=notice)


@reads("for_prompt", "prompt skip previous", prepare=read_prompt)
def for_prompt(session: Session, prompt: str, *, skip: Sequence[str] = (), previous: str = "") -> context.Passage:
    """Return what `recall` does, without its frame and the notes in `skip`. A follow-up is read with `previous`."""
    readings, _ = readings_of(session, knowledge := context.knowledge(session))
    # Skipping comes after the cut, or a repeated prompt would dig up ever weaker matches.
    hits = pipeline.bearing_on(session.db, knowledge, readings, USUAL_LIMIT)
    given, text = context.serve(session, hits, skip, limit=USUAL_LIMIT)
    return context.Passage(text=text, notes=tuple(it.id for it in given))
