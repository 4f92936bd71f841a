"""Threads given to `log`, as a source of turns."""

import time
from collections.abc import Sequence

from wellkept.local.capture import jobs
from wellkept.local.capture.jobs import Job
from wellkept.local.capture.rules import is_due
from wellkept.local.capture.transcripts import Chunk
from wellkept.local.capture.turns import Turn, own_words
from wellkept.memory.core.client import BaseClient
from wellkept.memory.upkeep.capture import CapturePolicy, capture_policy, logged_turns
from wellkept.model import messages as shapes
from wellkept.model.facts import AGENT, BULK_MESSAGES, FRESH, MAX_MESSAGE
from wellkept.model.results import Report
from wellkept.model.times import now, parse_time

_QUEUED_FOR = 300


def job_if_due(client: BaseClient, given: Sequence[shapes.AnyMessage], report: Report) -> Job | None:
    """Count people's fresh turns, unless logged in bulk. If a pass is due and not queued, queue and return its job."""
    said = (it for it in map(shapes.read, given) if not it.skipped)
    messages = [it for it, outcome in zip(said, report.items, strict=True) if outcome.status != "unchanged"]
    if len(messages) > BULK_MESSAGES:
        return None
    short = (it for it in messages if len(it.text) <= MAX_MESSAGE)  # A pass would skip the others.
    fresh = (it for it in short if not it.time or now() - parse_time(it.time) < FRESH)
    turns = [Turn(words) for it in fresh if (words := _persons_words(it.speaker, it.text))]
    model = client.is_local_user and jobs.consent_file().exists()
    if not (is_due(turns, 1, model=model) and (policy := client.call(capture_policy)).every) or policy.on_server:
        return None
    job = job_for(client, policy)
    job.save()
    with job.file("tally").open("ab") as tally:
        earlier = tally.tell()
        tally.write(b"." * len(turns))  # The file's size is the count, so processes can add to it without a lock.
    queued = job.file("queued")
    is_queued = queued.exists() and time.time() - queued.stat().st_mtime < _QUEUED_FOR
    if is_queued or not is_due(turns, policy.every, model=model, earlier=earlier):
        return None
    queued.touch()
    return job


def job_for(client: BaseClient, policy: CapturePolicy) -> Job:
    """Return the job for the caller's threads in a space. There is one, whichever of their agents and runs logged."""
    caller = {"acting_as": client.caller.acting_as, "agent": AGENT}
    store = jobs.digest(client.backend.location)
    each = [
        Job(store, caller | {"space": it, "project": it}, launcher=policy.launcher)
        for it in (policy.space, *policy.former)
    ]
    return next((it for it in each if it.file("job").exists()), each[0])


def read(client: BaseClient, cursor: int) -> Chunk:
    """Return the next turns that people spoke in logged threads, after the position `cursor`."""
    messages = client.call(logged_turns, cursor)
    turns, replies = [], dict[str, str]()
    for it in messages:
        if shapes.is_agents(it.speaker):
            replies[it.thread] = it.text
        elif words := _persons_words(it.speaker, it.text):
            turns.append(Turn(words, replies.pop(it.thread, ""), it.position, it.speaker, it.logged_at))
    return Chunk(turns, messages[-1].position if messages else cursor, more=bool(messages))


def _persons_words(speaker: str, text: str) -> str:
    return own_words(text) if shapes.is_persons(speaker) else ""
