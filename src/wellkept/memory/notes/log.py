"""Conversation logs: one note for each message, under `chat/<thread>/`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import count

from wellkept.memory.access import secrets, visibility
from wellkept.memory.core import Session, writes
from wellkept.memory.core.outcomes import attempt, outcome_of, safe_to_show
from wellkept.memory.notes import queueing
from wellkept.memory.notes.change import Change
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.masking import MASKED, masked_metadata
from wellkept.memory.notes.write import locate
from wellkept.model import messages as shapes, metadata, names, paths
from wellkept.model.content import Content, digest
from wellkept.model.errors import Conflict
from wellkept.model.messages import AnyMessage, Turn
from wellkept.model.nouns import Role, Space
from wellkept.model.policy import MAX_TEXT, message_days
from wellkept.model.results import Outcome, Report
from wellkept.model.times import now, parse_time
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
    given = [(it.speaker, digest(text.encode(errors="replace"))) for it, text in zip(said, texts, strict=True)]
    kept, gone = _history(session, folder, given, compare=any(it.id is None for it in said))
    earlier = shapes.sent_before([(it.speaker, it.digest) for it in kept], given[gone:])
    unused, items, new = _unused_paths(session, folder, kept), [_too_old(home, folder)] * gone, dict[str, Turn]()
    for at, (turn, text) in enumerate(zip(said[gone:], texts[gone:], strict=True)):
        same = kept[earlier[at]] if at in earlier and turn.id is None else None
        if same and not (same.live and turn.metadata):
            items.append(Outcome(space=home.name, path=same.path, status="unchanged"))
            continue
        path = same.path if same else next(unused) if turn.id is None else f"{folder}/{paths.escape(turn.id)}.md"
        items.append(attempt(session, path, partial(_keep, session, path, turn, text, untrusted, bool(same), new)))
    unread = queueing.queue(session, new)
    items = [_with_reason(it, unread.get(it.path)) for it in items]
    skipped = (
        Outcome(space=home.name, path=safe_to_show(folder), status="skipped", reason=_why_skipped(it, number))
        for number, it in enumerate(turns, 1)
        if it.skipped
    )
    return Report(run=run.uuid, items=tuple(items), skipped=tuple(skipped))


def _history(session: Session, folder: str, given: list[tuple[str, str]], *, compare: bool) -> tuple[list[Kept], int]:
    """Return a thread's last messages if there is need to `compare`, and how many of `given` were erased for age."""
    last_erased = threads.last_erased(session.db, session.home, folder)
    kept = threads.latest(session.db, session.home, folder, len(given) + LOOK_BACK) if compare or last_erased else []
    if not last_erased:
        return kept, 0
    marks = [shapes.mark(it.speaker, it.digest) for it in kept]
    return kept, shapes.count_erased(last_erased, marks, [shapes.mark(*it) for it in given])


def _keep(
    session: Session, path: str, turn: Turn, text: str, untrusted: bool, is_resent: bool, new: dict[str, Turn]
) -> Outcome:
    """Submit a message with its masked `text`. One that `is_resent` has only its metadata to add.

    If new words go live, the turn is added to `new` under its path.
    """
    target = locate(session, path, untrusted=untrusted)
    days = message_days(it.policy for it in session.existing(names.lineage(target.space.name)))
    if days and turn.time and parse_time(turn.time) <= now() - timedelta(days):
        return _too_old(target.space, target.path)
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
    if outcome.status == "live" and not (target.live and target.live.body == content.body):
        new[outcome.path] = turn
    flags = (*outcome.flags, MASKED) if (text, masked) != (turn.text, given) else outcome.flags
    return _with_reason(replace(outcome, flags=flags), _left_out(turn))


def _with_reason(outcome: Outcome, reason: str | None) -> Outcome:
    return replace(outcome, reason="; ".join(filter(None, [outcome.reason, reason]))) if reason else outcome


def _too_old(space: Space, path: str) -> Outcome:
    reason = "not stored: it is past the age that message_days allows"
    return Outcome(space=space.name, path=safe_to_show(path), status="unchanged", reason=reason)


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
