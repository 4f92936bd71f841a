"""Mining past conversations for suggestions."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from wellkept.local.capture import dropped, jobs, passes, reading, transcripts, usage
from wellkept.local.capture.passes import BATCH_SIZE, Outcome
from wellkept.local.capture.reading import Model
from wellkept.local.capture.rules import may_hold, statements
from wellkept.local.capture.turns import Turn
from wellkept.local.capture.usage import Postponed
from wellkept.memory.core.client import BaseClient
from wellkept.memory.upkeep.capture import capture_policy
from wellkept.memory.upkeep.suggestions import MAX_OPEN, list_suggestions
from wellkept.model.errors import Invalid, Unavailable, WellkeptError
from wellkept.model.facts import MAX_FACTS
from wellkept.system.home import make_private_folder
from wellkept.text.counts import counted

_FULL = f"until you decide on some of your suggestions, because only {MAX_OPEN} are kept (wellkept suggestions)"


@dataclass(frozen=True)
class Plan:
    """What mining would read and use. Without a `model`, the rules read the turns and nothing is sent."""

    turns: Sequence[Turn]
    model: Model | None
    calls_left: int | None
    """What remains of today's limit, if there is one."""
    unreadable: Sequence[Path]
    damaged_rows: int
    ledger: Path
    """The file with a digest of each turn that has been mined."""

    @property
    def calls(self) -> int:
        return math.ceil(len(self.turns) / BATCH_SIZE) if self.model else 0

    def describe(self) -> str:
        """Return the end of a sentence that begins with "This"."""
        turns = counted(len(self.turns), "turn")
        if not self.turns:
            return "sends nothing, because no turn that may hold a lasting fact is left to mine"
        if self.model is None:
            return f"makes suggestions from {turns} by rule alone and sends nothing, because no model is on here"
        said = (
            f"sends {turns} that you typed, each with the end of the reply before it and with credentials masked, "
            f"to {self.model.consent.destination}, in {counted(self.calls, 'call')}"
        )
        if self.calls_left is None:
            return said
        rest = ", so the rest must wait for another day" if self.calls > self.calls_left else ""
        return f"{said}. Today's limit has {self.calls_left} of {self.model.consent.daily_limit} left{rest}"


def plan(client: BaseClient, found: Sequence[tuple[str, Path]]) -> Plan:
    """Return the plan for mining transcripts, each given with its client's name. Nothing is sent or changed.

    It takes the turns that may hold something and were not mined before, from the newest conversation first.
    """
    policy = client.call(capture_policy)
    if not policy.every:
        raise Invalid(f"capture is off in {policy.space}, or you cannot write there. See `wellkept space show`.")
    client.call(list_suggestions)  # This refuses an agent.
    model = reading.model_for(client, policy)
    # A model may find more in a turn that the rules have read.
    keys = (
        [client.backend.location, it, policy.launcher, "model" if model else "rules"]
        for it in (policy.space, *policy.former)
    )
    ledgers = [jobs.folder() / "mined" / jobs.digest("\n".join(key)) for key in keys]
    ledger = next(filter(Path.exists, ledgers), ledgers[0])
    seen, turns, unreadable, damaged = _mined(ledger), list[Turn](), list[Path](), 0
    for name, path in sorted(found, key=lambda it: it[1].stat().st_mtime if it[1].exists() else 0, reverse=True):
        chunks = []
        with suppress(OSError):
            chunks = list(_chunks(name, path))
        unreadable += [path] if not chunks or chunks[0].unreadable else []
        damaged += len({at for chunk in chunks for at in chunk.damaged})
        for turn in (turn for chunk in chunks for turn in chunk.turns):
            if (digest := jobs.digest(turn.words)) not in seen:
                seen.add(digest)
                turns += [turn] if (may_hold(turn.words) if model else any(statements(turn.words))) else []
    limit = model.consent.daily_limit if model else None
    calls_left = None if limit is None else max(limit - usage.today().calls, 0)
    return Plan(turns, model, calls_left, unreadable, damaged, ledger)


def mine(client: BaseClient, plan: Plan, progress: Callable[[int, int | None], object] | None = None) -> Outcome:
    """Make suggestions from a plan's turns, telling `progress` how many are done and of how many.

    It stops at a failure, at the daily limit, or before a suggestion would displace another. The notices say what is
    left, and the next plan takes that up.
    """
    outcome, suggested = Outcome(dropped=+Counter({dropped.DAMAGED_ROW: plan.damaged_rows})), 0
    make_private_folder(jobs.folder())
    plan.ledger.parent.mkdir(exist_ok=True)
    with FileLock(plan.ledger.with_suffix(".lock")):
        done = _mined(plan.ledger)  # Another process may have been at it since the plan was made.
        turns = [it for it in plan.turns if jobs.digest(it.words) not in done]
        try:
            for found in _readings(client, turns, plan.model):
                suggested += sum(it.suggested for it in passes.file(client, found._replace(suggest=True)))
                with plan.ledger.open("a") as ledger:
                    ledger.writelines(f"{jobs.digest(it.words)}\n" for it in found.turns)
                outcome.turns += len(found.turns)
                outcome.dropped += found.reasons
                if progress:
                    progress(outcome.turns, len(turns))
        except Postponed as until:
            outcome.postponed = str(until)
        except (WellkeptError, OSError) as error:
            outcome.failure = passes.cause(error)
    if suggested:
        outcome.notices.append(f"Wellkept has {counted(suggested, 'new suggestion')}. See: wellkept suggestions")
    outcome.notices += dropped.notice(outcome.dropped)
    if plan.unreadable:
        outcome.notices.append(f"Not mined: {counted(len(plan.unreadable), 'transcript')} that cannot be read.")
    if left := len(turns) - outcome.turns:
        waiting = f"{counted(left, 'turn')} left {outcome.postponed or 'for later'}"
        outcome.notices.append(f"Mining stopped with {waiting}. Run it again to go on.")
    return outcome


def _readings(client: BaseClient, turns: Sequence[Turn], model: Model | None) -> Iterator[reading.Reading]:
    """Yield readings of the turns for as long as their person has room for all the suggestions that one may make."""
    size = BATCH_SIZE if model else 1
    for start in range(0, len(turns), size):
        if len(client.call(list_suggestions)) > MAX_OPEN - MAX_FACTS:
            raise Postponed(_FULL)
        batch = turns[start : start + size]
        try:
            yield from reading.read(batch, model, again=False)
        except Unavailable:
            yield from reading.read(batch, model, again=True)


def _chunks(client: str, path: Path) -> Iterator[transcripts.Chunk]:
    yield (chunk := transcripts.read(client, str(path), 0))
    while chunk.more:
        yield (chunk := transcripts.read(client, str(path), chunk.end))


def _mined(ledger: Path) -> set[str]:
    return set(ledger.read_text("ascii", "replace").split()) if ledger.exists() else set()
