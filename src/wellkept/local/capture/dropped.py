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
ROUTINE = frozenset({"known", LONG_TURN, DAMAGED_ROW})
"""Reasons that are not worth an interruption."""

_REASONS = {
    "known": "already known",
    "unsupported": "not backed by your own words",
    "malformed": "malformed",
    "too_long": f"over {MAX_FACT} characters",
    "too_many": f"past the {MAX_FACTS} that one reply may hold",
    "credential": "with a credential",
    "no_place": "that the space would not take",
}


def describe(counts: Counter[str]) -> str:
    """Return a phrase such as "3 facts: 2 already known, 1 malformed"."""
    facts = counts.copy()
    parts = [f"the middle of {counted(turns, 'long turn')}"] if (turns := facts.pop(LONG_TURN, 0)) else []
    if rows := facts.pop(DAMAGED_ROW, 0):
        parts.append(counted(rows, "damaged transcript row"))
    if facts:
        reasons = ", ".join(f"{count} {_REASONS.get(reason, reason)}" for reason, count in facts.most_common())
        parts.append(f"{counted(facts.total(), 'fact')}: {reasons}")
    return ", and ".join(parts)


def load(job: Job) -> Counter[str]:
    """Return what all of a job's passes have dropped."""
    with suppress(OSError, ValueError):
        return Counter(msgspec.json.decode(job.file("dropped").read_bytes(), type=dict[str, int]))
    return Counter()


def add(job: Job, counts: Counter[str]) -> None:
    if counts:
        write_atomically(job.file("dropped"), msgspec.json.encode(dict(load(job) + counts)), mode=0o600)
