"""Reading turns for facts: with the user's model, within its limits, or else by rule."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from wellkept.local.capture import consent, dropped, extract, usage
from wellkept.local.capture.agent import Agent
from wellkept.local.capture.consent import Consent
from wellkept.local.capture.rules import may_hold
from wellkept.local.capture.turns import Turn
from wellkept.local.capture.usage import Postponed, RateLimited
from wellkept.memory.core.client import BaseClient
from wellkept.memory.upkeep.capture import CapturePolicy, Dropped
from wellkept.model.errors import Unavailable
from wellkept.model.facts import Fact

SHORT_PAUSE = 30
"""The most seconds that a pass waits when a provider asks it to. After a longer pause, a later pass goes on."""
HARMLESS = Turn("What time is it?")


class Reading(NamedTuple):
    """The facts in some turns, the `reasons` why anything was left out, and whether they may only be suggested."""

    turns: Sequence[Turn]
    facts: list[Fact]
    reasons: Counter[str]
    suggest: bool


@dataclass(frozen=True)
class Model:
    """The model that a user has turned on. `default` is the space's choice, for an endpoint that names none."""

    consent: Consent
    default: str

    def ask(self, system: str, text: str) -> str:
        """Return a reply. Raises `Postponed` at the daily limit or in a pause, and `Unavailable` if the call fails."""
        try:
            return self._call(system, text)
        except RateLimited as limited:
            usage.pause(limited.seconds)
            if limited.seconds <= SHORT_PAUSE:
                time.sleep(limited.seconds)
        try:
            return self._call(system, text)
        except RateLimited as limited:
            usage.pause(max(limited.seconds, SHORT_PAUSE))
            raise Postponed(usage.today().hold(None)) from None

    def _call(self, system: str, text: str) -> str:
        if consent.load() != self.consent:
            raise Postponed("until the next pass, because its model was changed or turned off")
        self.consent.check()
        usage.count_call(self.consent.daily_limit)
        if isinstance(self.consent, Agent):
            return self.consent.ask(system, text)
        return self.consent.ask(self.consent.model or self.default, system, text)


def model_for(client: BaseClient, policy: CapturePolicy) -> Model | None:
    """Return the model that may read a caller's turns here. One user's consent does not cover a server's others."""
    chosen = consent.load() if client.is_local_user else None
    return Model(chosen, policy.model) if chosen and policy.model else None


def is_sent(turn: Turn, chosen: Consent) -> bool:
    """Whether a pass shows the model a turn. A subscription is spent only on those that may hold something."""
    return not isinstance(chosen, Agent) or may_hold(turn.words)


def read(turns: Sequence[Turn], model: Model | None, *, again: bool) -> Iterator[Reading]:
    """Yield the readings of some turns, in order. There is one, unless they are being tried `again` and fail again.

    Then, if the model does answer about a harmless turn, it is one of these that it refuses or cannot finish. They are
    halved until that one is found, and it is read by rule, so that it holds up no others.
    """
    if model is None:
        yield _reading(turns, extract.by_rule(turns), suggest=True)
        return
    try:
        found = extract.by_model(turns, model.ask)
    except Unavailable:
        if not again:
            raise
        extract.by_model([HARMLESS], model.ask)
        if half := len(turns) // 2:
            yield from read(turns[:half], model, again=True)
            yield from read(turns[half:], model, again=True)
        else:
            yield _reading(turns, extract.by_rule(turns), dropped.REFUSED, suggest=True)
    else:
        cut = [dropped.LONG_TURN for turn in turns if extract.is_cut(turn)]
        yield _reading(turns, found, *cut, suggest=model.consent.suggest)


def _reading(turns: Sequence[Turn], found: list[Fact | Dropped], *reasons: str, suggest: bool) -> Reading:
    facts = [it for it in found if isinstance(it, Fact)]
    return Reading(turns, facts, Counter([*(it for it in found if isinstance(it, str)), *reasons]), suggest)
