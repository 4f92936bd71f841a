"""Gemini CLI's transcript. It drops the brief when it compresses a conversation, and fires no event."""

import json
from typing import Any

from wellkept.hooks.channel import MAX_INPUT

_BRIEF = "# Wellkept memory: "


def lost_brief(path: str, prompt: str) -> bool:
    """Whether neither the prompt nor the transcript at `path` holds a brief. False if that is unreadable or empty."""
    if _BRIEF in prompt:
        return False
    try:
        with open(path, encoding="utf-8", errors="replace") as lines:
            messages: dict[str, Any] = {}
            while line := lines.readline(MAX_INPUT):
                _apply(line, messages)
    except OSError:
        return False
    return bool(messages) and not any(map(_holds_brief, messages.values()))


def _apply(line: str, messages: dict[str, Any]) -> None:
    """Apply one line of the transcript, which is a log of changes, to the messages by id."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return
    match row:
        case {"$set": {"messages": list(whole)}} | {"messages": list(whole)}:
            messages.clear()
            messages.update((str(it.get("id")), it) for it in whole if isinstance(it, dict))
        case {"$patch": {"removeIds": list(ids)}}:
            for id in ids:
                messages.pop(str(id), None)
        case {"$rewindTo": str(id)}:
            while id in messages:
                messages.popitem()
        case {"id": str(id)}:
            messages[id] = row


def _holds_brief(message: dict[str, Any]) -> bool:
    return message.get("type") == "user" and f"<hook_context>{_BRIEF}" in json.dumps(message.get("content"))
