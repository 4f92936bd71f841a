"""The event that a client sends on standard input, in terms that are the same for all clients."""

import json
import os

from wellkept.hooks import touched
from wellkept.hooks.options import BadInput

START, PROMPT, TOOL, REPLY, END = "start", "prompt", "tool", "reply", "end"
MAX_INPUT = 32 * 1024 * 1024
"""Bytes of one event, or of one row of a transcript. Either may hold an image."""

_MOMENTS = {
    "SessionStart": START,
    "SubagentStart": START,
    "UserPromptSubmit": PROMPT,
    "BeforeAgent": PROMPT,
    "PostToolUse": TOOL,
    "PostToolUseFailure": TOOL,
    "AfterTool": TOOL,
    "Stop": REPLY,
    "AfterAgent": REPLY,
    "SessionEnd": END,
}


class Event:
    """A hook's parsed input. Raises `BadInput` for anything that is not an event."""

    def __init__(self, data: bytes) -> None:
        if len(data) > MAX_INPUT:
            raise BadInput(f"the hook's input is over {MAX_INPUT >> 20} MB")
        try:
            fields = json.loads(data.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise BadInput("the hook's input is not a JSON object")

        def text(name: str) -> str:
            value = fields.get(name)
            return value if isinstance(value, str) else ""

        self.name = text("hook_event_name")
        self.conversation = text("session_id")
        if not (self.name and self.conversation):
            raise BadInput("the hook's input lacks hook_event_name or session_id")
        self.moment = _MOMENTS.get(self.name)
        """START, PROMPT, TOOL, REPLY or END, or None for an event at which memory has nothing to do."""
        self.subagent = text("agent_id") or ("unnamed" if self.name == "SubagentStart" else "")
        self.cwd = os.path.abspath(text("cwd"))
        self.source = text("source")
        self.prompt = text("prompt").encode(errors="replace").decode()
        self.transcript = text("transcript_path")
        self.files = touched.files(text("tool_name"), fields.get("tool_input"), self.cwd)
