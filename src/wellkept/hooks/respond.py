"""A hook that has, or may have, something to say: it opens the store, calls the operations and words the answer."""

import os
from dataclasses import asdict
from functools import cached_property
from typing import Self

from wellkept.api.client import Client, open_client
from wellkept.hooks import conversation, lastbrief, transcript, wording
from wellkept.hooks.clients import CAPS, run_key
from wellkept.hooks.conversation import State
from wellkept.hooks.event import END, PROMPT, START, Event
from wellkept.hooks.options import Options
from wellkept.local import cited
from wellkept.local.capture import jobs
from wellkept.memory.history import runs
from wellkept.memory.retrieval import context
from wellkept.memory.upkeep.capture import capture_policy
from wellkept.model.errors import Forbidden, NotFound
from wellkept.system import settings

_BESIDE_THE_BRIEF = wording.NOTICES_SIZE + context.RECALL_SIZE + 600


class Responder:
    def __init__(self, options: Options, event: Event) -> None:
        self._options = options
        self._event = event
        self._is_remote = settings.server() is not None

    def __enter__(self) -> Self:
        self._opened = open_client()
        return self

    def __exit__(self, _: object, failure: object, __: object) -> None:
        if self._is_remote and isinstance(failure, Forbidden | NotFound):  # The user has lost their role.
            settings.forget_briefs()
        self._opened.backend.close()

    @cached_property
    def _client(self) -> Client:
        options = self._options
        client = self._opened if options.acting_as is None else self._opened.acting_as(options.acting_as)
        os.chdir(self._event.cwd)  # The working directory gives the space.
        key = run_key(options.agent, self._event.conversation)
        return client.with_caller(agent=options.agent, run=options.run or key).in_space(options.space)

    def respond(self, state: State) -> str:
        event = self._event
        # The cursor is read first, so that a change made meanwhile is told twice rather than never.
        news = self._client.call(context.news, None if event.moment in (START, END) else state.cursor)
        if self._is_remote:
            lastbrief.drop_older_than(news.erasure)
        state.spaces, state.scope = list(news.spaces), self._options.scope(event.cwd)
        if event.moment not in (START, END) or state.cursor is None:
            state.cursor = news.cursor
        if event.moment == END and news.run and not self._options.run:
            self._client.call(runs.end_run)
        if self._is_remote and not news.memory:
            settings.forget_briefs()
        if event.moment == PROMPT:
            self._prepare_capture(state)
        if event.moment == END or not news.memory:
            return ""
        if event.moment == START:
            conversation.prune()
            # A shared store's marks are the whole team's, and must not follow one person's branch.
            if "://" not in self._opened.backend.location and not self._options.read_only:
                cited.check_in_passing(self._client)
            return self._brief(state, CAPS[self._options.agent] - lastbrief.MARK_SIZE * self._is_remote)
        if event.moment == PROMPT:
            brief = (
                self._brief(state, CAPS[self._options.agent] - _BESIDE_THE_BRIEF) if self._lacks_brief(state) else ""
            )
            found = self._client.call(context.for_prompt, transcript.own_words(event.prompt), skip=state.shown)
            parts = [brief, wording.notices(news), wording.recalled(found, "this prompt")]
        else:
            found = self._client.call(context.for_files, event.files, skip=state.shown)
            parts = [wording.notices(news), wording.recalled(found, "the files just touched")]
        state.shown += found.notes
        return "\n".join(filter(None, parts))

    def _prepare_capture(self, state: State) -> None:
        state.capture_every = self._client.call(capture_policy).every
        state.store = jobs.digest(self._opened.backend.location)
        # Who asks is settled anew by whoever runs the pass.
        state.caller = {key: it for key, it in asdict(self._client.caller).items() if key not in ("user", "token")}

    def _brief(self, state: State, cap: int) -> str:
        brief = self._client.call(context.opening, cap=cap, tools=not self._options.read_only)
        if self._is_remote:
            lastbrief.LastBrief(self._options, self._event.cwd).keep(brief.text)
        state.shown = list(dict.fromkeys([*state.shown, *brief.notes]))
        # Gemini discards what a hook adds as it clears a conversation.
        state.needs_brief = self._options.agent == "gemini" and self._event.source == "clear"
        return brief.text

    def _lacks_brief(self, state: State) -> bool:
        if self._options.agent == "gemini" and state.needs_brief is not True:
            return state.needs_brief is None or transcript.lost_brief(self._event.transcript, self._event.prompt)
        return bool(state.needs_brief)
