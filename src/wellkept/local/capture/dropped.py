"""Counts of what passes left out, by reason. The words are never kept."""

from collections import Counter
from contextlib import suppress

import msgspec

from wellkept.local.capture.jobs import Job
from wellkept.model.facts import MAX_FACT, MAX_FACTS
from wellkept.system.files import write_atomically
from wellkept.text.counts import counted

LONG_TURN = "long_turn"
DAMAGED_ROW = "damaged_row"
NO_CUE = "no_cue"
REFUSED = "refused"
DISPLACED = "displaced"
ROUTINE = frozenset({"known", LONG_TURN, DAMAGED_ROW, NO_CUE})
"""Reasons that are not worth an interruption."""

_NOT_FACTS = {
    LONG_TURN: ("the middle of {}", "long turn"),
    DAMAGED_ROW: ("{}", "damaged transcript row"),
    NO_CUE: ("{} with no sign of a lasting fact", "turn"),
    REFUSED: ("{} that the model would not read, apart from any plain statement", "turn"),
    "switched_off": ("{} for which capture was switched off meanwhile", "message"),
    "too_old": ("{} that had waited for 30 days", "message"),
    "too_large": ("{} of over 64 KB", "message"),
    "deleted": ("{} deleted meanwhile", "message"),
    DISPLACED: ("{} to make room for newer ones", "old suggestion"),
}
_REASONS = {
    "known": "already known",
    "unsupported": "not backed by your own words",
    "malformed": "malformed",
    "too_long": f"over {MAX_FACT} characters",
    "too_many": f"past the {MAX_FACTS} that one reply may hold",
    "credential": "with a credential",
    "outdated": "older than the note that it would replace",
    "overtaken": "whose message or user changed or went meanwhile",
    "no_place": "that the space would not take",
}


def describe(counts: Counter[str]) -> str:
    """Return a phrase such as "3 facts: 2 already known, 1 malformed"."""
    facts = counts.copy()
    parts = [phrase.format(counted(n, noun)) for it, (phrase, noun) in _NOT_FACTS.items() if (n := facts.pop(it, 0))]
    if facts:
        reasons = ", ".join(f"{count} {_REASONS.get(reason, reason)}" for reason, count in facts.most_common())
        parts.append(f"{counted(facts.total(), 'fact')}: {reasons}")
    return ", and ".join(parts)


def notice(counts: Counter[str]) -> list[str]:
    """Return the notice of what was left out, unless all of it is routine."""
    lost = Counter({it: count for it, count in counts.items() if it not in ROUTINE})
    return [f"Wellkept left out {describe(lost)}."] if lost else []


def load(job: Job) -> Counter[str]:
    """Return what all of a job's passes have dropped."""
    with suppress(OSError, ValueError):
        return Counter(msgspec.json.decode(job.file("dropped").read_bytes(), type=dict[str, int]))
    return Counter()


def add(job: Job, counts: Counter[str]) -> None:
    if counts:
        write_atomically(job.file("dropped"), msgspec.json.encode(dict(load(job) + counts)), mode=0o600)
