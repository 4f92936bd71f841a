"""Which notes clearly match a prompt. Search always has a best hit; a note that nobody asked for needs more.

A term weighs 1 if at most one note has it and less the more have, so the rule reads the same in a space of any size.
A note and one sentence of the prompt must share two distinctive terms, which make up much of the one or the other.
"""

import math
import re
from collections.abc import Iterable, Mapping

from wellkept.model.paths import SECTIONS
from wellkept.model.results import Hit
from wellkept.recall.search.pipeline import by_keyword
from wellkept.store import listing, postings
from wellkept.store.db.database import Transaction
from wellkept.store.listing import Selection
from wellkept.text.sentences import clauses
from wellkept.text.terms import FUNCTION_WORDS, terms

MIN_WEIGHT = 1.0
SHARE_OF_SENTENCE = 0.5
SHARE_OF_TITLE = 0.6
EVERYDAY_WEIGHT = 0.2
MAX_PROMPT = 4000
_CANDIDATES = 12

# One character, a short number or two hiragana, which are grammar more often than not.
_TOO_SHORT = re.compile(r".|\d{2}|[\u3041-\u309f]{2}")
# What people say to a coding agent whatever the subject. A small space cannot show that these words are common.
_EVERYDAY_WORDS = """add ahead already always another anything back bad best better bit broken bug call change check
clean code continue create current day delete done edit else error everything example explain fail feature file find
fine first fix function get give go good great happen hello help hi implement instead issue keep know last later let
like line list little look make many maybe mean method might move much must name need never new next nice now off ok
okay old one open out please problem project put quick read really remind remove rename repo right run say see set show
simple small something sorry start step still stop sure take tell test thank thing think time today try two up update
use value want way well without work write wrong yes"""
_EVERYDAY = frozenset(terms(_EVERYDAY_WORDS))


def matches(db: Transaction, selection: Selection, prompt: str) -> list[Hit]:
    """Return the notes that clearly match a prompt, best first."""
    if len(prompt) > MAX_PROMPT:  # The request is at one end or the other of whatever was pasted.
        prompt = f"{prompt[: MAX_PROMPT // 2]}\n{prompt[-MAX_PROMPT // 2 :]}"
    sentences = [found for sentence in clauses(prompt) if _distinctive(found := _terms(sentence))]
    hits = by_keyword(db, selection, prompt, _CANDIDATES) if sentences else []
    if not hits:
        return []
    weights = _weights(db, selection, set().union(*sentences, *(_terms(hit.title) for hit in hits)))
    scored = [(_evidence(hit, sentences, weights), hit) for hit in hits]
    return [hit for evidence, hit in sorted(scored, key=lambda it: -it[0]) if evidence]


def _evidence(hit: Hit, sentences: list[set[str]], weights: Mapping[str, float]) -> float:
    """Return the weight of the terms that a note shares with its best sentence, or 0 if it clearly matches none."""

    def weigh(found: Iterable[str]) -> float:
        return math.fsum(weights[term] for term in found)

    title = _terms(hit.title)
    note = title | _terms(f"{hit.description}\n{hit.snippet}")
    best = 0.0
    for sentence in sentences:
        shared = sentence & note
        # A short question may have one subject only, as "how do I deploy?" has. Then the title must name it.
        same_subject = len(_distinctive(shared)) >= 2 or (len(sentences) == 1 and _distinctive(sentence) <= title)
        large_share = weigh(shared) >= SHARE_OF_SENTENCE * weigh(sentence) or (
            len(_distinctive(shared & title)) >= 2 and weigh(shared & title) >= SHARE_OF_TITLE * weigh(title)
        )
        if same_subject and large_share and weigh(shared) >= MIN_WEIGHT:
            best = max(best, weigh(shared))
    return best


def _weights(db: Transaction, selection: Selection, wanted: set[str]) -> dict[str, float]:
    """Return a weight from 0 to 1 for each term: higher if fewer notes have it, and fixed for an everyday one."""
    distinctive = _distinctive(wanted)
    # Notes are counted, and not passages, or a long note would make its own subject look common.
    counts = postings.notes_having(db, selection.spaces, list(distinctive))
    scale = listing.count_current(db, selection.spaces, list(SECTIONS)) + 1
    known = {term: math.log(scale / count, scale) for term, count in counts.items()}
    # In a script without spaces, a pair that no note has is most often the end of one word and the start of the next.
    unknown = {term: 1.0 for term in distinctive if len(term) > 2 or term.isascii()}
    return dict.fromkeys(wanted, EVERYDAY_WEIGHT) | unknown | known


def _terms(text: str) -> set[str]:
    return set(terms(text)) - FUNCTION_WORDS


def _distinctive(found: set[str]) -> set[str]:
    return {term for term in found - _EVERYDAY if not _TOO_SHORT.fullmatch(term)}
