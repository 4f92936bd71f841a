"""The hook's use of the core: it calls the operations and words the answer."""

from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path

from wellkept.api.client import Client
from wellkept.hooks import conversation, gemini, presence, review, tally
from wellkept.hooks.brief_cache import BriefCache
from wellkept.hooks.clients import CAPS, USUAL_CAP, run_key
from wellkept.hooks.conversation import State
from wellkept.hooks.event import COMMAND, END, PROMPT, START, TOOL, Answer, Event
from wellkept.hooks.options import Options
from wellkept.local.capture import jobs
from wellkept.local.conversations import consent
from wellkept.memory.core.client import BaseClient
from wellkept.memory.history import runs
from wellkept.memory.notes import verdicts
from wellkept.memory.retrieval import context, recall, triggers
from wellkept.memory.upkeep.capture import capture_policy
from wellkept.model.conversations import conversation_id
from wellkept.model.errors import Forbidden, NotFound, WellkeptError
from wellkept.system import git

_NOTICES_SIZE = 1500
_NOTES_SIZE = context.RECALL_SIZE + 300


class Responder:
    """Answers one event from an open store. A prompt that is a follow-up is read with the `previous` one."""

    def __init__(self, opened: Client, options: Options, event: Event, previous: str = "") -> None:
        self._opened = opened
        self._options = options
        self._event = event
        self._previous = previous
        self._cache = BriefCache()

    @cached_property
    def _client(self) -> Client:
        options, folder = self._options, Path(self._event.cwd).resolve(strict=True)
        client = replace(self._opened, folder=folder, environment=options.environment, conversations="by_consent")
        client = client if options.acting_as is None else client.acting_as(options.acting_as)
        key = run_key(options.agent, self._event.conversation)
        return client.with_caller(agent=options.agent, run=options.run or key).in_space(options.space)

    def respond(self, state: State) -> Answer:
        """Return what to tell the agent and its person, and update `state` and the brief's cache to match.

        An end also ends the conversation's own run. A start on SQLite marks stale notes, unless the hook is read-only.
        """
        try:
            news = self._catch_up(state)
            if self._event.moment == END or not news.memory:
                return Answer()
            decided, told = self._verdicts(state, news)
            more = [it for it in (self._earlier_conversations(state), decided) if it]
            notes = self._notes(state, news, sum(len(f"\n{it}".encode()) for it in more))
        except (Forbidden, NotFound):  # The user has lost their role.
            self._cache.clear()
            raise
        text = "\n".join(filter(None, [notes, *more]))
        notices = [self._client.notice if self._event.moment == START else "", self._for_the_reviewer(state, news)]
        return Answer(text, "\n".join(filter(None, notices)), partial(self._mark_told, told) if told else None)

    def _catch_up(self, state: State) -> context.News:
        event, options = self._event, self._options
        reports_changes = event.moment in (PROMPT, TOOL)
        # The cursor is read first, so that a change made meanwhile is told twice rather than never.
        news = self._client.call(context.news, state.cursor if reports_changes else None)
        self._cache.clear_after(news.erasure)
        state.spaces, state.scope = list(news.spaces), options.scope(event.cwd)
        if reports_changes or state.cursor is None:
            state.cursor = news.cursor
        if news.total > len(news.notices) or (event.moment == START and event.source in ("compact", "clear")):
            state.forget(set(state.shown))  # Any of them may have changed, or have left the agent's context.
        state.forget({it.id for it in news.notices})
        if event.moment == END and news.run and not options.run:
            self._client.call(runs.end_run)
        if not news.memory:
            self._cache.clear()
        if event.moment == PROMPT:
            self._prepare_capture(state)
        return news

    def _notes(self, state: State, news: context.News, reserved: int) -> str:
        """Return the brief, notices and notes that are due, leaving `reserved` bytes of the client's cap free."""
        event = self._event
        if event.moment == START:
            return self._start(state, reserved)
        if event.moment == COMMAND:
            return self._about_the_tool(state, "the command about to run")
        reserved += _NOTICES_SIZE + 300 + _NOTES_SIZE * (2 if event.error else 1)
        parts = [self._brief(state, reserved=reserved) if self._lacks_brief(state) else "", _notices(news)]
        if event.moment == PROMPT:
            parts.append(self._recall(state, event.own_words, "this prompt"))
        else:
            parts.append(
                self._about_the_tool(state, "the command just run" if event.command else "the files just touched")
            )
            parts.append(event.error and self._recall(state, event.error, "that error"))
        return "\n".join(filter(None, parts))

    def _earlier_conversations(self, state: State) -> str:
        """Tell of the last conversation at the start and, at the first prompt, of those about the same thing."""
        event, agent = self._event, self._options.agent
        is_due = event.moment == PROMPT or (event.moment == START and agent != "gemini" and state.picked_up is None)
        if state.pointed or event.subagent or not is_due:
            return ""
        state.pointed = event.moment == PROMPT
        if not consent.is_on():
            return ""
        from wellkept.api import pick_up

        branch, own, last = git.branch(Path(event.cwd)), conversation_id(agent, event.conversation), ""
        if state.picked_up is None:
            last, state.picked_up = pick_up.last(self._client, branch, own)
        if event.moment == START:
            return last
        return last + pick_up.related(self._client, event.own_words, branch, own, skip=state.picked_up)

    def _verdicts(self, state: State, news: context.News) -> tuple[str, list[int]]:
        """Return what the agent has yet to hear of its proposals, and the numbers of those decisions."""
        event = self._event
        if event.subagent or event.moment == COMMAND or (event.moment == START and self._options.agent == "gemini"):
            return "", []  # Gemini may discard what a start adds.
        text, told = review.verdicts(it for it in news.decisions if it.number not in state.heard)
        state.heard += told
        # One that it has heard is back if marking it failed.
        return text, [it.number for it in news.decisions if it.number in state.heard]

    def _mark_told(self, numbers: list[int]) -> None:
        with suppress(WellkeptError):  # The next hook tries again.
            BaseClient(self._client.backend, self._client.caller).call(verdicts.mark_told, numbers)

    def _for_the_reviewer(self, state: State, news: context.News) -> str:
        event = self._event
        if state.reviewer_told or not news.to_review or event.subagent or event.moment not in (START, PROMPT):
            return ""
        state.reviewer_told = True
        return review.waiting(news.to_review)

    def _start(self, state: State, reserved: int) -> str:
        for folder in (conversation.folder(), tally.folder(), presence.folder()):
            conversation.prune(folder)
        # A shared store's marks are the whole team's, and must not follow one person's branch.
        if "://" not in self._opened.backend.location and not self._options.read_only:
            from wellkept.local import cited

            cited.quick_check(self._client, self._client.folder)
        # Cursor and Copilot may run the first prompt's hook at the same time, and that may have brought it.
        return self._brief(state, reserved=reserved + self._cache.reserved) if state.needs_brief else ""

    def _recall(self, state: State, prompt: str, about: str) -> str:
        found = self._client.call(recall.for_prompt, prompt, skip=state.shown, previous=self._previous)
        state.shown += found.notes
        return context.framed(found.text, about)

    def _about_the_tool(self, state: State, about: str) -> str:
        files, command = self._event.files, self._event.command
        if not (files or command):
            return ""
        found = self._client.call(triggers.for_files, files, skip=state.shown, command=command, reminded=state.reminded)
        state.shown += found.notes
        state.reminded += found.notes if command else ()
        return context.framed(found.text, about)

    def _prepare_capture(self, state: State) -> None:
        state.capture_every = self._client.call(capture_policy).every
        state.store = jobs.digest(self._opened.backend.location)
        # Who asks is settled anew by whoever runs the pass.
        state.caller = {key: it for key, it in asdict(self._client.caller).items() if key not in ("user", "token")}

    def _brief(self, state: State, *, reserved: int) -> str:
        """Return a brief that leaves `reserved` bytes of the client's cap free. Cache it, and mark its notes shown."""
        cap = CAPS.get(self._options.agent, USUAL_CAP) - reserved
        brief = self._client.call(context.hook_brief, cap=cap, tools=not self._options.read_only)
        self._cache.save(self._options, self._event.cwd, brief.text)
        state.shown = list(dict.fromkeys([*state.shown, *brief.notes]))
        # Gemini discards what a hook adds as it clears a conversation.
        state.needs_brief = self._options.agent == "gemini" and self._event.source == "clear"
        return brief.text

    def _lacks_brief(self, state: State) -> bool:
        if self._options.agent == "gemini" and self._event.moment == PROMPT and state.needs_brief is not True:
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
