"""Reading the messages that wait in a store with the operator's model: one batch, or all that there are."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from wellkept.local.capture import dropped, extract, passes
from wellkept.local.capture.endpoint import Endpoint
from wellkept.local.capture.operators import OperatorsModel
from wellkept.local.capture.reading import HARMLESS
from wellkept.local.capture.turns import Turn, own_words
from wellkept.local.capture.usage import Postponed, RateLimited
from wellkept.memory.upkeep.backlog import ALONE_FROM, Backlog, Batch, Shown
from wellkept.model.errors import Unavailable
from wellkept.model.facts import Fact

_KEPT = ("saved", "proposed", "suggested")


@dataclass
class Result:
    """What came of a batch: how many `messages` were read, the facts `kept` and what was `dropped`, or a `failure`."""

    messages: int = 0
    kept: Counter[str] = field(default_factory=Counter)
    dropped: Counter[str] = field(default_factory=Counter)
    failure: str | None = None


def read(backlog: Backlog, batch: Batch, endpoint: Endpoint) -> Result:
    """Find a batch's facts and file them. After a failure, which is returned, its messages wait for another attempt."""
    result = Result(dropped=batch.dropped.copy())
    if not batch.messages:
        return result
    try:
        facts, reasons = _find(batch, partial(_ask, backlog, endpoint, batch.model))
        filed = backlog.finish(batch, facts, suggest=endpoint.suggest)
    except Postponed:
        backlog.give_back(batch)
    except Exception as error:  # Nobody watches, so whatever goes wrong must be kept.
        result.failure = passes.cause(error)
        backlog.fail(batch, result.failure)
    else:
        result.messages = len(batch.messages)
        result.kept.update(it for it in filed if it in _KEPT)
        result.dropped.update([*reasons, *(it for it in filed if it not in _KEPT)])
    return result


def read_all(backlog: Backlog, model: OperatorsModel) -> Iterator[Result]:
    """Read what waits, without waiting for quiet. It stops at a second failure, or when no call may be made."""
    backlog.set_reach(model.reach, at_least=True)
    endpoint, failures = model.endpoint, 0
    for name in backlog.idle(model.reach):
        while not backlog.hold(endpoint.daily_limit) and (batch := backlog.take(name, endpoint.timeout, early=True)):
            yield (result := read(backlog, batch, endpoint))
            if result.failure and (failures := failures + 1) > 1:
                return
            if result.failure:
                break


def _find(batch: Batch, ask: extract.Ask) -> tuple[list[tuple[Fact, Shown, Shown | None]], list[str]]:
    """Return a batch's facts, each with its message and any note that it replaces, and why anything was dropped."""
    said = [(it, words) for it in batch.messages if (words := own_words(it.text))]
    replies, of_user = {note: it.text for note, it in batch.replies.items()}, batch.space.kind == "user"
    turns = [Turn(words, replies.get(it.note, ""), speaker="" if of_user else it.speaker) for it, words in said]
    if not turns:
        return [], []
    try:
        found = (
            extract.about_user(turns, [it.text for it in batch.known], ask)
            if of_user
            else extract.about_team(turns, ask)
        )
    except Unavailable:
        if batch.attempt <= ALONE_FROM:
            raise
        # If the model answers this, the one message is at fault, and must hold up no others.
        extract.by_model([HARMLESS], ask)
        return [], [dropped.REFUSED]
    facts = [
        (it.fact, said[it.turn][0], None if it.replaces is None else batch.known[it.replaces])
        for it in found
        if isinstance(it, extract.Found)
    ]
    cut = [dropped.LONG_TURN for it in turns if extract.is_cut(it)]
    return facts, [*(it for it in found if isinstance(it, str)), *cut]


def _ask(backlog: Backlog, endpoint: Endpoint, default: str, system: str, text: str) -> str:
    if not backlog.count_call(endpoint.daily_limit):
        raise Postponed
    try:
        return endpoint.ask(endpoint.model or default, system, text)
    except RateLimited as limited:
        backlog.pause(limited.seconds)
        raise Postponed from None
