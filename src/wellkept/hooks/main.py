"""One hook, from its input to its exit: a line of JSON and status 0, in time, whatever happens."""

import _thread
import json
import os
import sys
import time

from wellkept.hooks.clients import run_key
from wellkept.hooks.conversation import Conversation
from wellkept.hooks.event import END, MAX_INPUT, PROMPT, REPLY, START, TOOL, Event
from wellkept.hooks.options import BadInput, Options
from wellkept.hooks.outage import Outage
from wellkept.hooks.triage import context_for

DEADLINE = 1.7
"""Seconds of work, which leaves Python time to start and stop within two."""

_UNAVAILABLE = "Wellkept memory is unavailable: {reason}. Carry on without it; `wellkept doctor` shows the user why."


def run(arguments: list[str]) -> None:
    """Never returns."""
    hook = _Hook()
    _thread.start_new_thread(hook.watch_the_clock, ())
    try:
        hook.say(hook.answer(arguments))
    except BadInput as error:
        hook.give_up(str(error))
    except BaseException as error:
        # Not its message, which may quote a file of the repository to the model.
        hook.give_up(f"the store could not be read ({getattr(error, 'code', type(error).__name__)})", error)


class _Hook:
    def __init__(self) -> None:
        self._event: Event | None = None
        self._outage: Outage | None = None
        self._options: Options | None = None
        self._for_the_person: dict[str, object] = {}
        self._last_word = _thread.allocate_lock()

    def answer(self, arguments: list[str]) -> str:
        self._event = event = Event(sys.stdin.buffer.read(MAX_INPUT + 1))
        if event.moment is None:
            return ""
        if event.moment == REPLY:
            from wellkept.hooks.reply import start_capture

            start_capture(Options(arguments), event)
            return ""
        # Before the options are checked, so that wrong ones too are reported once.
        self._outage = outage = Outage(event.conversation)
        self._options = options = Options(arguments)
        if event.moment == TOOL and outage.pauses():
            return ""
        text = context_for(options, event)
        outage.end()
        if event.moment == PROMPT:
            from wellkept.local.capture import notices

            if notice := notices.take():
                self._for_the_person = {"systemMessage": notice}
        return text

    def watch_the_clock(self) -> None:
        time.sleep(DEADLINE)
        self.give_up("the store did not answer in time" if self._event else "the hook got no input", timed_out=True)

    def give_up(self, reason: str, error: object = None, *, timed_out: bool = False) -> None:
        after_tool = self._event is not None and self._event.moment == TOOL
        is_news, old = True, ""
        try:
            is_news = self._outage is None or self._outage.record(timed_out=timed_out)
            old = self._old_brief(is_news) if timed_out or getattr(error, "code", None) == "unavailable" else ""
        finally:
            self.say(old or (_UNAVAILABLE.format(reason=reason) if is_news or not after_tool else ""))

    def _old_brief(self, is_news: bool) -> str:
        from wellkept.hooks.lastbrief import LastBrief

        event, options = self._event, self._options
        if not (event and options):
            return ""
        # Gemini has no hook at the start, and gets its brief with the first prompt.
        opens = event.moment == PROMPT and is_news and Conversation(run_key(options.agent, event.conversation)).is_new()
        return LastBrief(options, event.cwd).marked_as_old() if opens or event.moment == START else ""

    def say(self, text: str) -> None:
        """The first thread to get here answers and ends the process, whatever the other is waiting for."""
        self._last_word.acquire()
        try:
            sys.stdout.write(json.dumps(_reply(self._event, text) | self._for_the_person) + "\n")
            sys.stdout.flush()
        finally:
            os._exit(0)


def _reply(event: Event | None, text: str) -> dict[str, object]:
    if not text:
        return {}
    if event is None or event.moment in (REPLY, END, None):
        return {"systemMessage": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
