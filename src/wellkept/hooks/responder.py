"""The hook's use of the core: it opens the store, calls the operations and words the answer."""

import os
from dataclasses import asdict
from functools import cached_property
from typing import Self

from wellkept.api.client import Client, open_client
from wellkept.hooks import conversation, gemini
from wellkept.hooks.brief_cache import BriefCache
from wellkept.hooks.clients import CAPS, run_key
from wellkept.hooks.conversation import State
from wellkept.hooks.event import END, PROMPT, START, Event
from wellkept.hooks.options import Options
from wellkept.local import cited
from wellkept.local.capture import jobs
from wellkept.memory.history import runs
from wellkept.memory.retrieval import context, recall, triggers
from wellkept.memory.upkeep.capture import capture_policy
from wellkept.model.errors import Forbidden, NotFound

_NOTICES_SIZE = 1500
_BESIDE_THE_BRIEF = _NOTICES_SIZE + context.RECALL_SIZE + 600


class Responder:
    """Answers one event. `with` opens the store and closes it."""

    def __init__(self, options: Options, event: Event) -> None:
        self._options = options
        self._event = event
        self._cache = BriefCache()

    def __enter__(self) -> Self:
        self._opened = open_client()
        return self

    def __exit__(self, _: object, failure: object, __: object) -> None:
        if isinstance(failure, Forbidden | NotFound):  # The user has lost their role.
            self._cache.clear()
        self._opened.backend.close()

    @cached_property
    def _client(self) -> Client:
        options = self._options
        client = self._opened if options.acting_as is None else self._opened.acting_as(options.acting_as)
        os.chdir(self._event.cwd)  # The working directory gives the space.
        key = run_key(options.agent, self._event.conversation)
        return client.with_caller(agent=options.agent, run=options.run or key).in_space(options.space)

    def respond(self, state: State) -> str:
        """Return the context to add for the agent, or "" for none, and update `state` and the brief's cache to match.

        An end also ends the conversation's own run. A start on SQLite marks stale notes, unless the hook is read-only.
        """
        event, options = self._event, self._options
        reports_changes = event.moment not in (START, END)
        # The cursor is read first, so that a change made meanwhile is told twice rather than never.
        news = self._client.call(context.news, state.cursor if reports_changes else None)
        self._cache.clear_after(news.erasure)
        state.spaces, state.scope = list(news.spaces), options.scope(event.cwd)
        if reports_changes or state.cursor is None:
            state.cursor = news.cursor
        if event.moment == END and news.run and not options.run:
            self._client.call(runs.end_run)
        if not news.memory:
            self._cache.clear()
        if event.moment == PROMPT:
            self._prepare_capture(state)
        if event.moment == END or not news.memory:
            return ""
        if event.moment == START:
            conversation.prune()
            # A shared store's marks are the whole team's, and must not follow one person's branch.
            if "://" not in self._opened.backend.location and not options.read_only:
                cited.quick_check(self._client)
            return self._brief(state, reserved=self._cache.reserved)
        if event.moment == PROMPT:
            brief = self._brief(state, reserved=_BESIDE_THE_BRIEF) if self._lacks_brief(state) else ""
            found = self._client.call(recall.for_prompt, gemini.own_words(event.prompt), skip=state.shown)
            parts = [brief, _notices(news), context.framed(found.text, "this prompt")]
        else:
            found = self._client.call(triggers.for_files, event.files, skip=state.shown)
            parts = [_notices(news), context.framed(found.text, "the files just touched")]
        state.shown += found.notes
        return "\n".join(filter(None, parts))

    def _prepare_capture(self, state: State) -> None:
        state.capture_every = self._client.call(capture_policy).every
        state.store = jobs.digest(self._opened.backend.location)
        # Who asks is settled anew by whoever runs the pass.
        state.caller = {key: it for key, it in asdict(self._client.caller).items() if key not in ("user", "token")}

    def _brief(self, state: State, *, reserved: int) -> str:
        """Return a brief that leaves `reserved` bytes of the client's cap free. Cache it, and mark its notes shown."""
        cap = CAPS[self._options.agent] - reserved
        brief = self._client.call(context.hook_brief, cap=cap, tools=not self._options.read_only)
        self._cache.save(self._options, self._event.cwd, brief.text)
        state.shown = list(dict.fromkeys([*state.shown, *brief.notes]))
        # Gemini discards what a hook adds as it clears a conversation.
        state.needs_brief = self._options.agent == "gemini" and self._event.source == "clear"
        return brief.text

    def _lacks_brief(self, state: State) -> bool:
        if self._options.agent == "gemini" and state.needs_brief is not True:
            return state.needs_brief is None or gemini.lost_brief(self._event.transcript, self._event.prompt)
        return bool(state.needs_brief)


# The text names no tool, since the agent may have none.
def _notices(news: context.News) -> str:
    if not news.total:
        return ""
    lines: list[str] = []
    for notice in news.notices:
        line = f"- {notice.address} was {notice.happened}\n"
        if len("".join([*lines, line]).encode()) <= _NOTICES_SIZE:
            lines.append(line)
    more = f"And {news.total - len(lines)} more.\n" if news.total > len(lines) else ""
    return f"Wellkept memory has changed, so what you saw of these notes may be out of date:\n{''.join(lines)}{more}"
