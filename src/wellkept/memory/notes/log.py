"""Conversation logs: one note for each message, under `chat/<thread>/`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

from wellkept.memory.access import secrets, visibility
from wellkept.memory.core import Session, writes
from wellkept.memory.core.outcomes import attempt, outcome_of, safe_to_show
from wellkept.memory.notes.change import Change
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.masking import MASKED, masked_metadata
from wellkept.memory.notes.write import locate
from wellkept.model import messages as shapes, metadata, paths
from wellkept.model.content import Content, digest
from wellkept.model.errors import Conflict
from wellkept.model.messages import AnyMessage, Turn
from wellkept.model.nouns import Role
from wellkept.model.policy import MAX_TEXT
from wellkept.model.results import Outcome, Report
from wellkept.model.times import parse_time
from wellkept.store import notes, threads
from wellkept.store.threads import Kept

LOOK_BACK = 1000
"""How many of a thread's latest messages, beyond the number given, a history is compared with."""
_NUMBERED = re.compile(r"turn-(\d{1,9})")


@writes("log", "thread messages untrusted", route="POST /log", concurrent=True)
def log(session: Session, thread: str, messages: Sequence[AnyMessage], *, untrusted: bool = False) -> Report:
    """Keep each message as a note under `chat/<thread>/`, in order. Sending a history again stores only what is new.

    A message has a `role` and a `content`, as OpenAI's and Anthropic's do, or a `speaker` and a `text`. It may have an
    `id`, a `time` and `metadata`. System prompts, tools' results and parts that are not text are left out, and a
    credential is masked. The report says so, as it does of a message that a guard refuses: the rest are kept.
    """
    visibility.require_open(session, Role.CONTRIBUTOR, home := session.home, "write")
    folder = paths.normalise_prefix(f"chat/{paths.escape(thread, keep='/')}")
    turns = [shapes.read(it, number) for number, it in enumerate(messages, 1)]
    said = [it for it in turns if not it.skipped]
    session.lock(home.name)
    run = session.writing_run()
    texts = [it.text if len(it.text) > MAX_TEXT else secrets.mask(session, home, it.text) for it in said]
    kept = (
        threads.latest(session.db, session.home, folder, len(said) + LOOK_BACK)
        if any(it.id is None for it in said)
        else []
    )
    given = [(it.speaker, digest(text.encode(errors="replace"))) for it, text in zip(said, texts, strict=True)]
    earlier = shapes.sent_before([(it.speaker, it.digest) for it in kept], given)
    unused, items = _unused_paths(session, folder, kept), []
    for at, (turn, text) in enumerate(zip(said, texts, strict=True)):
        same = kept[earlier[at]] if at in earlier and turn.id is None else None
        if same and not (same.live and turn.metadata):
            items.append(Outcome(space=home.name, path=same.path, status="unchanged"))
            continue
        path = same.path if same else next(unused) if turn.id is None else f"{folder}/{paths.escape(turn.id)}.md"
        items.append(attempt(session, path, partial(_keep, session, path, turn, text, untrusted, same is not None)))
    skipped = (
        Outcome(space=home.name, path=safe_to_show(folder), status="skipped", reason=_why_skipped(it, number))
        for number, it in enumerate(turns, 1)
        if it.skipped
    )
    return Report(run=run.uuid, items=tuple(items), skipped=tuple(skipped))


def _keep(session: Session, path: str, turn: Turn, text: str, untrusted: bool, is_resent: bool) -> Outcome:
    """Submit a message with its masked `text`. One that `is_resent` has only its metadata to add."""
    target = locate(session, path, untrusted=untrusted)
    if target.live and paths.stem_of(target.live.path) != paths.stem_of(target.path):
        raise Conflict(f"{target.live.path} has an id that differs only in case. Give this message another id.")
    given = metadata.encode(turn.metadata or {})
    masked = (
        metadata.encode(masked_metadata(turn.metadata, partial(secrets.mask, session, target.space)))
        if turn.metadata
        else ""
    )
    content = Content(
        path=target.path,
        title=turn.speaker or paths.stem_of(path),
        speaker=turn.speaker,
        time=parse_time(turn.time) if turn.time else None,
        metadata=target.live.metadata if target.live and turn.metadata is None else masked,
        body=text.encode(),
    )
    content = replace(target.live, metadata=masked) if is_resent and target.live else content
    outcome = outcome_of(submit(session, Change(target, content, reaffirm=False)))
    flags = (*outcome.flags, MASKED) if (text, masked) != (turn.text, given) else outcome.flags
    return replace(outcome, flags=flags, reason=outcome.reason or _left_out(turn) or None)


def _unused_paths(session: Session, folder: str, kept: list[Kept]) -> Iterator[str]:
    """Yield the paths for a thread's next messages that have no id."""
    numbers = (int(found[1]) for it in kept if (found := _NUMBERED.fullmatch(paths.stem_of(it.path))))
    for number in count(max(numbers, default=0) + 1):
        if notes.at(session.db, session.home, path := f"{folder}/turn-{number:04}.md") is None:
            yield path


def _left_out(turn: Turn) -> str:
    return safe_to_show(f"left out: {', '.join(turn.left_out[:10])}")[:300] if turn.left_out else ""


def _why_skipped(turn: Turn, number: int) -> str:
    return "; ".join(filter(None, [f"message {number} {turn.skipped}", _left_out(turn)]))
