"""One hook, from its input to its exit. Whatever happens, it prints a line of JSON and exits with 0 in time."""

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
    """Answer the event on standard input, and end the process."""
    hook = _Hook()
    _thread.start_new_thread(hook.enforce_deadline, ())
    try:
        hook.exit_with(hook.answer(arguments))
    except BadInput as error:
        hook.fail(str(error))
    except BaseException as error:
        # Not its message, which may quote a file of the repository to the model.
        hook.fail(f"the store could not be read ({getattr(error, 'code', type(error).__name__)})", error)


class _Hook:
    def __init__(self) -> None:
        self._event: Event | None = None
        self._outage: Outage | None = None
        self._options: Options | None = None
        self._user_message: dict[str, object] = {}
        self._exit_lock = _thread.allocate_lock()

    def answer(self, arguments: list[str]) -> str:
        """Read the event, and return the agent's context, or "". A reply may start capture; a prompt takes notices."""
        self._event = event = Event(sys.stdin.buffer.read(MAX_INPUT + 1))
        if event.moment is None:
            return ""
        if event.moment == REPLY:
            from wellkept.hooks.capture import start_capture

            start_capture(Options(arguments), event)
            return ""
        # Before the options are checked, so that wrong ones too are reported once.
        self._outage = outage = Outage(event.conversation)
        self._options = options = Options(arguments)
        if event.moment == TOOL and outage.is_paused():
            return ""
        text = context_for(options, event)
        outage.end()
        if event.moment == PROMPT:
            from wellkept.local.capture import notices

            if notice := notices.take():
                self._user_message = {"systemMessage": notice}
        return text

    def enforce_deadline(self) -> None:
        time.sleep(DEADLINE)
        self.fail("the store did not answer in time" if self._event else "the hook got no input", timed_out=True)

    def fail(self, reason: str, error: object = None, *, timed_out: bool = False) -> None:
        """Exit with `reason` or, if the store is down and a brief is due, its copy. After tools, report only once."""
        after_tool = self._event is not None and self._event.moment == TOOL
        is_first, text = True, ""
        try:
            is_first = self._outage is None or self._outage.record(timed_out=timed_out)
            if timed_out or getattr(error, "code", None) == "unavailable":
                text = self._stale_brief(is_first)
        finally:
            if not text and (is_first or not after_tool):
                text = _UNAVAILABLE.format(reason=reason)
            self.exit_with(text)

    def _stale_brief(self, is_first_failure: bool) -> str:
        from wellkept.hooks.brief_cache import read_stale

        event, options = self._event, self._options
        if not (event and options):
            return ""
        # Gemini has no hook at the start, and gets its brief with the first prompt.
        conversation = Conversation(run_key(options.agent, event.conversation))
        is_first_prompt = event.moment == PROMPT and is_first_failure and conversation.is_new()
        return read_stale(options, event.cwd) if is_first_prompt or event.moment == START else ""

    def exit_with(self, text: str) -> None:
        """Print the reply and end the process. The first thread to get here wins, whatever the other is doing."""
        self._exit_lock.acquire()
        try:
            sys.stdout.write(json.dumps(_reply(self._event, text) | self._user_message) + "\n")
            sys.stdout.flush()
        finally:
            os._exit(0)


def _reply(event: Event | None, text: str) -> dict[str, object]:
    if not text:
        return {}
    if event is None or event.moment in (REPLY, END, None):
        return {"systemMessage": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}
