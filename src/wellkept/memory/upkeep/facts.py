"""A captured fact among the notes: whether it is known, which note it corrects, and its way through the gate."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from wellkept.memory.access import visibility
from wellkept.memory.core import Session
from wellkept.memory.notes import describe
from wellkept.memory.notes.change import Change
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.write import place_for
from wellkept.model.content import Content, Draft, first_words
from wellkept.model.facts import Fact
from wellkept.model.nouns import Space
from wellkept.model.results import Hit, Written
from wellkept.recall.search.pipeline import by_keyword
from wellkept.recall.similarity import overlap
from wellkept.store import messages
from wellkept.text.sentences import clauses
from wellkept.text.terms import FUNCTION_WORDS, terms

_CANDIDATES = 8
_SHARE_OF_OLD = 0.5
"""Of a note's words, those that a correction must repeat. A note that says much else is never replaced."""
_FILLER = frozenset(terms("a an the our we is are be now that remember please actually"))


def gist(text: str) -> str:
    """Return a text without case, punctuation, endings and filler, for comparing wordings. Order and denial stay."""
    return " ".join(term for term in terms(re.sub(r"n['’]t\b", " not", text)) if term not in _FILLER)


def is_known(session: Session, fact: Fact, *, untrusted: bool) -> bool:
    """Whether a note in view has the gist of a fact or of its quote, or it was proposed or written before."""
    db, spaces = session.db, [space.id for space in visibility.view(session)]
    # A correction may go back to what was once so.
    if messages.states_of(db, spaces, fact.text) - ({"replaced"} if fact.corrects else set()):
        return True
    texts = []
    for body, front_matter in messages.unpublished(db, spaces, session.actor.launcher, untrusted=untrusted):
        texts.append(body.decode(errors="replace"))
        if front_matter == _front_matter(fact) and _subjects(texts[-1]) >= _subjects(fact.text):
            return True
    return is_in_view(session, fact, texts)


def is_in_view(session: Session, fact: Fact, also: Sequence[str] = ()) -> bool:
    """Whether a live note in view, or one of the texts in `also`, has the gist of a fact or of its quote."""
    texts = list(also)
    for section in ("knowledge", "soul"):
        selection = visibility.live_notes(session, section=section, current=True)
        texts += [describe.text(session, hit) for hit in by_keyword(session.db, selection, fact.text, _CANDIDATES)]
    known = {gist(part) for text in texts for part in (text, *clauses(text))}
    # Words that a note holds were recalled and pasted, whatever a model makes of them.
    return not known.isdisjoint([gist(fact.text), gist(fact.quote)])


def contradicted(session: Session, space: Space, fact: Fact) -> Hit | None:
    """Return the one knowledge note of a space that a fact corrects, or None if it is no correction or unclear."""
    similar = overlap.similar(session.db, [space], Content("", body=fact.text.encode()), None) if fact.corrects else ()
    new, shares = _subjects(fact.text), []
    for hit in similar:
        old = _subjects(describe.text(session, hit))
        if hit.path.startswith("knowledge/") and old and (share := len(old & new) / len(old)) >= _SHARE_OF_OLD:
            shares.append((share, hit))
    best = [hit for share, hit in shares if share == max(share for share, _ in shares)]
    return best[0] if len(best) == 1 else None


def submit_fact(
    session: Session, space: Space, fact: Fact, *, propose: bool = False, untrusted: bool = False
) -> Written:
    """Submit a fact, replacing the note that it corrects. An agent's that overlaps any note is always proposed."""
    target = place_for(session, space, fact.text, None, untrusted)
    old = None if target.untrusted else contradicted(session, space, fact)
    draft = Draft(
        target.path,
        fact.text.encode(),
        first_words(fact.text),
        kind=old.kind if old else "feedback" if fact.personal else None,
        refs=[*(old.refs if old else ()), *(f"file:{file}" for file in fact.files)],
        pinned=bool(old and old.pinned),
        front_matter=_front_matter(fact),
    )
    content = draft.apply_to(Content(target.path))
    # A person who saves a suggestion to their own space is its reviewer.
    doubtful = session.actor.principal.is_agent and overlap.similar(session.db, [space], content, None)
    target = replace(target, propose=propose or bool(doubtful))
    return submit(session, Change(target, content, link=old.id if old else None))


def _front_matter(fact: Fact) -> str:
    """Return a fact's quote as front matter, which a reviewer sees, the guards screen and no brief holds."""
    return f"quote: {json.dumps(fact.quote, ensure_ascii=False)}\n"


def _subjects(text: str) -> set[str]:
    return set(terms(text)) - FUNCTION_WORDS - _FILLER
