"""Recall: the notes that bear on a prompt, or none."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta

from wellkept.embeddings.engine import Engine
from wellkept.memory.core import Session, reads
from wellkept.memory.retrieval import context
from wellkept.model.results import Recalled
from wellkept.recall.search import prompt_match

USUAL_LIMIT = 3


def _read_prompt(engine: Engine, prompt: str, **_: object) -> Any:
    return engine.embed_query(prompt[: prompt_match.MAX_PROMPT])


@reads("recall", "prompt limit explain", route="POST /recall", prepare=_read_prompt)
def recall(
    session: Session, prompt: str, *, limit: Annotated[int, Meta(ge=1, le=20)] = USUAL_LIMIT, explain: bool = False
) -> Recalled:
    """Return the knowledge notes that bear on a prompt, and the text that gives them to an agent. Often there are none.

    With `explain`, each hit has every signal's share of its score.
    """
    embedded, notice = session.prepared
    hits = prompt_match.matches(session.db, context.knowledge(session), prompt)[:limit]
    given, text = context.serve(session, hits)
    framed = context.framed(text, "this prompt")
    return Recalled(items=tuple(given), text=framed, mode="hybrid" if embedded else "keyword", notice=notice)


@reads("for_prompt", "prompt skip previous", prepare=_read_prompt)
def for_prompt(session: Session, prompt: str, *, skip: Sequence[str] = (), previous: str = "") -> context.Passage:
    """Return what `recall` does, without its frame and the notes in `skip`. A follow-up is read with `previous`."""
    # Skipping comes after the cut, or a repeated prompt would dig up ever weaker matches.
    hits = prompt_match.matches(session.db, context.knowledge(session), prompt)[:USUAL_LIMIT]
    given, text = context.serve(session, hits, skip)
    return context.Passage(text=text, notes=tuple(it.id for it in given))
