"""One pass: read from the cursor, find facts, file them, and only then move the cursor."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import chdir, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock

from wellkept.local.capture import dropped, endpoint, extract, jobs, notices, threads, transcripts
from wellkept.local.capture.jobs import Job, Progress
from wellkept.local.capture.turns import Turn
from wellkept.memory.core.client import BaseClient
from wellkept.memory.core.outcomes import safe_to_show
from wellkept.memory.upkeep.capture import CapturePolicy, Filed, capture_policy, file_facts
from wellkept.model.errors import WellkeptError
from wellkept.model.facts import MAX_FACTS, Fact
from wellkept.system.home import make_private_folder

BATCH_SIZE = 10
DEBOUNCE = 1.0
"""Seconds that a pass over threads waits for more messages, so that a stream of them starts few processes."""


@dataclass
class Outcome:
    turns: int = 0
    notices: list[str] = field(default_factory=list)
    failure: str | None = None
    dropped: Counter[str] = field(default_factory=Counter)


def run(job: Job, client: BaseClient, *, background: bool = False) -> Outcome:
    """Read a job's new turns and file their facts with `client`, which acts as the job's caller.

    A failure is returned and kept for `doctor`, and the next pass reads those turns again. In the `background`, notices
    are also left for the next hook.
    """
    outcome = Outcome()
    make_private_folder(jobs.folder())
    with FileLock(job.file("lock")):
        if background and not job.transcript:
            time.sleep(DEBOUNCE)
        for mark in ("queued", "tally"):
            job.file(mark).unlink(missing_ok=True)
        try:
            # Cited files are looked for in the working directory's repository.
            with chdir(job.cwd) if job.cwd and Path(job.cwd).is_dir() else nullcontext():
                for notice in _catch_up(job, client, outcome):
                    outcome.notices.append(notice)
                    if background:
                        notices.leave(notice)
        except Exception as error:  # Nobody watches this process, so whatever goes wrong must be kept.
            outcome.failure, before = safe_to_show(_cause(error)), job.progress()
            job.record(Progress(before.cursor, before.failures + 1, outcome.failure))
    return outcome


def _catch_up(job: Job, client: BaseClient, outcome: Outcome) -> Iterator[str]:
    """File the unread turns in batches, count them in `outcome`, and yield notices. With capture off, read none."""
    policy, more = client.call(capture_policy), True
    gone = job.transcript and not Path(job.transcript).exists()
    if gone and job.progress().failure:
        yield f"Wellkept gave up on the turns that waited in {job.transcript}, which is gone."
    if gone or not policy.every:
        job.record(Progress(job.progress().cursor))
        return
    while more:
        cursor, failures, _ = job.progress()
        if job.transcript:
            turns, end, more, damaged = transcripts.read(job.caller["agent"], job.transcript, cursor)
        else:
            turns, end, more, damaged = threads.read(client, cursor)
        size = max(BATCH_SIZE >> failures, 1)  # A reply that was cut off may fit with fewer turns.
        for start in range(0, len(turns), size):
            batch = turns[start : start + size]
            reasons = Counter(dropped.DAMAGED_ROW for at in damaged if at < batch[-1].end)
            damaged = damaged[reasons.total() :]
            for filed in _extract_and_file(job, client, policy, batch, reasons):
                if notice := _notice(filed, policy.space):
                    yield notice
            _advance(job, batch[-1].end, reasons, outcome)
            outcome.turns += len(batch)
            if lost := Counter({it: count for it, count in reasons.items() if it not in dropped.ROUTINE}):
                yield f"Wellkept left out {dropped.describe(lost)}."
        _advance(job, end, Counter(dropped.DAMAGED_ROW for at in damaged if at < end), outcome)


def _advance(job: Job, cursor: int, reasons: Counter[str], outcome: Outcome) -> None:
    """Move a job's cursor, and count what was left out on the way there."""
    job.record(Progress(cursor))
    dropped.add(job, reasons)
    outcome.dropped += reasons


def _extract_and_file(
    job: Job, client: BaseClient, policy: CapturePolicy, turns: list[Turn], reasons: Counter[str]
) -> Iterator[Filed]:
    """File the turns' facts: by model if the caller is the local user and has one on, else as suggestions by rule.

    The `reasons` for which anything is left out are counted.
    """
    # Read each time, so that turning it off stops a pass. One user's consent does not cover a server's others.
    chosen = endpoint.load() if client.is_local_user else None
    if chosen and policy.model:
        found, suggest = extract.by_model(turns, chosen, chosen.model or policy.model), chosen.suggest
        reasons.update(dropped.LONG_TURN for turn in turns if extract.is_cut(turn))
    else:
        found, suggest = extract.by_rule(turns), True
    facts = [it for it in found if isinstance(it, Fact)]
    reasons.update(it for it in found if isinstance(it, str))
    if not job.transcript:  # Whoever speaks in a thread need not be the person who logged it.
        facts = [replace(fact, personal=False) for fact in facts]
    for start in range(0, len(facts), MAX_FACTS):
        filed = client.call(file_facts, facts[start : start + MAX_FACTS], suggest=suggest)
        reasons.update(filed.dropped)
        yield filed


def _notice(filed: Filed, space: str) -> str:
    where = f"--space {shlex.quote(space)}"
    count = Counter(it.status for it in filed.written)
    parts = [
        (count["live"], "saved", "note", f"Undo: wellkept undo {filed.run[:8]} {where}"),
        (count["pending"], "proposed", "note", f"Review: wellkept pending {where}"),
        (count["quarantined"], "quarantined", "note", f"Review: wellkept quarantine {where}"),
        (filed.suggested, "has", "new suggestion", "See: wellkept suggestions"),
    ]
    return "\n".join(f"Wellkept {did} {n} {what}{'s' if n > 1 else ''}. {how}" for n, did, what, how in parts if n)


def _cause(error: Exception) -> str:
    if isinstance(error, WellkeptError):
        return error.message
    if isinstance(error, OSError):
        return f"{error.filename or 'a file'} cannot be used: {error.strerror}. Check it."
    return f"a pass stopped on {type(error).__name__}."
