"""Conversation logs: one note for each message, under `chat/<thread>/`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from itertools import count

from wellkept.memory.access import secrets, visibility
from wellkept.memory.core import Session, writes
from wellkept.memory.core.outcomes import attempt, outcome_of, safe_to_show
from wellkept.memory.notes import queueing
from wellkept.memory.notes.change import Change
from wellkept.memory.notes.gate import run_guards, submit
from wellkept.memory.notes.masking import MASKED, masked_metadata
from wellkept.memory.notes.write import locate
from wellkept.model import histories, messages as shapes, metadata, names, paths
from wellkept.model.content import Content, digest
from wellkept.model.errors import Conflict, WellkeptError
from wellkept.model.messages import AnyMessage, Turn
from wellkept.model.nouns import Role
from wellkept.model.policy import MAX_TEXT, message_days
from wellkept.model.results import Outcome, Report
from wellkept.model.times import now, parse_time
from wellkept.store import notes, threads
from wellkept.store.threads import Kept

LOOK_BACK = 1000
"""How many of a thread's latest messages, beyond the number given, a history is compared with."""
_TOO_OLD = "not stored: it is past the age that message_days allows"


@dataclass(frozen=True, slots=True)
class _Given:
    """A message with its masked `text` and the `digest` of that. It has a `path` already if it has an id."""

    turn: Turn
    text: str
    digest: str
    path: str | None

    @property
    def mark(self) -> str:
        return histories.mark(self.path, self.turn.speaker, self.digest)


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
    session.lock(home.name)
    run = session.writing_run()
    given = [_masked(session, folder, it) for it in turns if not it.skipped]
    kept = threads.latest(session.db, home, folder, len(given) + LOOK_BACK)
    if home.kind == "user" and kept and not kept[-1].path.startswith(f"{folder}/"):
        raise Conflict("this user has a thread whose name differs only in case. Give this one another name.")
    kept_out, erased = threads.kept_out(session.db, home, folder), _count_erased(session, folder, kept, given)
    items, given = [_unchanged(session, folder, _TOO_OLD)] * erased, given[erased:]
    unused, new = _unused_paths(session, folder, kept), dict[str, Turn]()
    for message, same in zip(given, _sent_before(kept, given), strict=True):
        if not same and message.turn.role and message.mark in kept_out:
            items.append(_unchanged(session, folder, "not stored: it has been erased from this thread"))
            continue
        if same and not (same.live and message.turn.metadata):
            items.append(_unchanged(session, same.path))
            continue
        path = same.path if same else message.path or next(unused)
        items.append(attempt(session, path, partial(_keep, session, replace(message, path=path), untrusted, new)))
    unread = queueing.queue(session, new)
    skipped = (
        Outcome(space=home.name, path=safe_to_show(folder), status="skipped", reason=_why_skipped(it, number))
        for number, it in enumerate(turns, 1)
        if it.skipped
    )
    return Report(
        run=run.uuid, items=tuple(_with_reason(it, unread.get(it.path)) for it in items), skipped=tuple(skipped)
    )


def _masked(session: Session, folder: str, turn: Turn) -> _Given:
    text = turn.text if len(turn.text) > MAX_TEXT else secrets.mask(session, session.home, turn.text)
    path = None if turn.id is None else f"{folder}/{paths.escape(turn.id)}.md"
    return _Given(turn, text, digest(text.encode(errors="replace")), path)


def _count_erased(session: Session, folder: str, kept: list[Kept], given: list[_Given]) -> int:
    if not (last := threads.last_erased(session.db, session.home, folder)):
        return 0
    first_kept = histories.mark(kept[0].path, kept[0].speaker, kept[0].digest) if kept else None
    return histories.count_erased(last, first_kept, [it.mark for it in given])


def _sent_before(kept: list[Kept], given: list[_Given]) -> Iterator[Kept | None]:
    """Yield for each message the one that it repeats, or None if it is to be written.

    One with an id is written anyway, unless it is a part of a model's history that has been deleted or is held.
    """
    places = histories.sent_before(
        [(it.speaker, it.digest) for it in kept], [(it.turn.speaker, it.digest) for it in given]
    )
    set_aside = {(it.path, it.digest): it for it in kept if not it.live}
    for at, it in enumerate(given):
        if it.path is None:
            yield kept[places[at]] if at in places else None
        else:
            yield set_aside.get((it.path, it.digest)) if it.turn.role else None


def _keep(session: Session, message: _Given, untrusted: bool, new: dict[str, Turn]) -> Outcome:
    """Submit a message. If new words go live, it is added to `new` under its path."""
    turn, target = message.turn, locate(session, str(message.path), untrusted=untrusted)
    days = message_days(it.policy for it in session.existing(names.lineage(target.space.name)))
    if days and turn.time and parse_time(turn.time) <= now() - timedelta(days):
        return _unchanged(session, target.path, _TOO_OLD)
    if target.live and paths.stem_of(target.live.path) != paths.stem_of(target.path):
        raise Conflict(f"{target.live.path} has an id that differs only in case. Give this message another id.")
    if target.live and turn.id is None:  # It was sent before, and has only its metadata to add.
        content = target.live
    else:
        title, time = turn.speaker or paths.stem_of(target.path), parse_time(turn.time) if turn.time else None
        content = Content(target.path, title, speaker=turn.speaker, time=time, body=message.text.encode())
    stored, problem = _usable_metadata(session, turn)
    content = replace(content, metadata=(target.live.metadata if target.live else "") if stored is None else stored)
    outcome = outcome_of(submit(session, Change(target, content, reaffirm=False)))
    if outcome.status == "live" and not (target.live and target.live.body == content.body):
        new[outcome.path] = turn
    if message.text != turn.text or (stored and stored != metadata.encode(turn.metadata or {})):
        outcome = replace(outcome, flags=(*outcome.flags, MASKED))
    return _with_reason(_with_reason(outcome, _left_out(turn)), problem)


def _usable_metadata(session: Session, turn: Turn) -> tuple[str | None, str | None]:
    """Return a message's metadata, masked and encoded, or else None and any reason. It must not cost the message."""
    if turn.metadata is None:
        return None, None
    try:
        stored = metadata.encode(masked_metadata(turn.metadata, partial(secrets.mask, session, session.home)))
        broken = run_guards(session, session.home, None, Content("", metadata=stored), also=secrets.at_hand(session))
    except WellkeptError as error:
        return None, f"left out: metadata ({error.code})"
    return (None, "left out: metadata (instruction)") if broken else (stored, None)


def _unchanged(session: Session, path: str, reason: str | None = None) -> Outcome:
    return Outcome(
        space=session.home.name, path=safe_to_show(path) if reason else path, status="unchanged", reason=reason
    )


def _with_reason(outcome: Outcome, reason: str | None) -> Outcome:
    return replace(outcome, reason="; ".join(filter(None, [outcome.reason, reason]))) if reason else outcome


def _unused_paths(session: Session, folder: str, kept: list[Kept]) -> Iterator[str]:
    """Yield the paths for a thread's next messages that have no id."""
    numbers = (int(found[1]) for it in kept if (found := histories.NUMBERED.fullmatch(paths.stem_of(it.path))))
    for number in count(max(numbers, default=0) + 1):
        if notes.at(session.db, session.home, path := f"{folder}/turn-{number:04}.md") is None:
            yield path


def _left_out(turn: Turn) -> str:
    return safe_to_show(f"left out: {', '.join(turn.left_out[:10])}")[:300] if turn.left_out else ""


def _why_skipped(turn: Turn, number: int) -> str:
    return "; ".join(filter(None, [f"message {number} {turn.skipped}", _left_out(turn)]))
