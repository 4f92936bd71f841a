"""Conversation logs: one note for each message, under `chat/<thread>/`."""

from collections.abc import Sequence
from functools import partial
from typing import NotRequired, TypedDict

from wellkept.memory.access import visibility
from wellkept.memory.core import Session, writes
from wellkept.memory.core.outcomes import attempt, outcome_of
from wellkept.memory.notes.change import Change
from wellkept.memory.notes.gate import submit
from wellkept.memory.notes.write import locate
from wellkept.model import paths
from wellkept.model.content import Content
from wellkept.model.errors import Conflict
from wellkept.model.nouns import Role
from wellkept.model.results import Outcome, Report
from wellkept.model.times import parse_time


class Message(TypedDict):
    """One turn of a conversation. `time` is an ISO 8601 moment."""

    id: str | int
    text: str
    speaker: NotRequired[str | None]
    time: NotRequired[str | None]


@writes("log", "thread messages untrusted", route="POST /log", concurrent=True)
def log(session: Session, thread: str, messages: Sequence[Message], *, untrusted: bool = False) -> Report:
    """Keep each message as the note `chat/<thread>/<id>.md`, in order. Giving one again changes nothing.

    A message that a guard refuses is reported, and the rest are kept. Capture then reads them in the background.
    """
    visibility.require_open(session, Role.CONTRIBUTOR, session.home, "write")
    folder = paths.normalise_prefix(f"chat/{paths.escape(thread, keep='/')}")
    run = session.writing_run()
    items = []
    for message in messages:
        path = f"{folder}/{paths.escape(str(message['id']))}.md"
        items.append(attempt(session, path, partial(_keep, session, path, message, untrusted)))
    return Report(run=run.uuid, items=tuple(items))


def _keep(session: Session, path: str, message: Message, untrusted: bool) -> Outcome:
    target = locate(session, path, untrusted=untrusted)
    if target.live and paths.stem_of(target.live.path) != paths.stem_of(target.path):
        raise Conflict(f"{target.live.path} has an id that differs only in case. Give this message another id.")
    speaker, time = (message.get("speaker") or "").strip(), message.get("time")
    content = Content(
        path=target.path,
        title=speaker or paths.stem_of(path),
        speaker=speaker,
        time=parse_time(time) if time else None,
        body=message["text"].encode(),
    )
    return outcome_of(submit(session, Change(target, content, reaffirm=False)))
