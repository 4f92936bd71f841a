"""The four clients' transcripts. Only rows known to be a person's prompt or an agent's reply are read."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from wellkept.local.capture.turns import Turn, own_words

CHUNK_SIZE = 8 * 1024 * 1024
"""Bytes that are read at a time, which a hook can afford."""
MAX_ROW = 4 * CHUNK_SIZE
"""A longer row is read in pieces, which are not JSON and so count as a damaged row."""

_Message = tuple[bool, object] | None
"""Whether the person wrote a row, and its content. None for a row that is neither a prompt nor a reply."""


class Chunk(NamedTuple):
    """The turns of one read, the cursor after them, and whether there may be more to read."""

    turns: list[Turn]
    end: int
    more: bool = False
    damaged: Sequence[int] = ()
    """Where each row that is not JSON begins."""


def read(client: str, path: str, cursor: int) -> Chunk:
    """Return the person's turns in about `CHUNK_SIZE` bytes from the byte `cursor`, or from 0 if the file shrank."""
    turns, damaged, reply = list[Turn](), list[int](), ""
    with Path(path).open("rb") as file:
        position = end = start = file.seek(cursor if cursor <= os.fstat(file.fileno()).st_size else 0)
        while line := file.readline(MAX_ROW):
            try:
                row = json.loads(line.decode("utf-8-sig", "replace"))
            except (ValueError, RecursionError):
                if b"\0" in line[:4] and position == 0:
                    raise OSError(0, "it is not UTF-8 text", path) from None
                if len(line) < MAX_ROW and not line.endswith(b"\n"):  # The client is still writing it.
                    break
                if line.strip() and line.endswith(b"\n"):
                    damaged.append(position)
                row = None
            by_person, content = _FORMATS[client](row) or (False, None)
            if by_person:
                if words := own_words(_text(content)):
                    turns.append(Turn(words, reply, position + len(line)))
                reply = ""
            elif text := _text(content):
                reply, end = text, position  # The next pass reads it again, to know what the person answers.
            position += len(line)
            if position - start > CHUNK_SIZE:
                return Chunk(turns, position, more=True, damaged=damaged)
    return Chunk(turns, end if reply else position, damaged=damaged)


def _claude(row: object) -> _Message:
    match row:
        case {"isSidechain": True} | {"isMeta": True} | {"isCompactSummary": True} | {"promptSource": "system"}:
            return None
        case {"type": "user", "promptSource": str(), "message": {"content": content}}:
            return True, content
        case {"type": "assistant", "message": {"content": content}}:
            return False, content
    return None


def _codex(row: object) -> _Message:
    match row:
        case {"payload": {"type": "item_completed", "item": {"type": "UserMessage" | "AgentMessage" as kind} as item}}:
            return kind == "UserMessage", item.get("content")
    return None


def _gemini(row: object) -> _Message:
    match row:
        case {"type": "user", "content": [{"functionResponse": _}, *_]}:
            return None
        # Beside a prompt that was added to, it keeps what was typed.
        case {"type": "user", "displayContent": [_, *_] as content} | {"type": "user", "content": content}:
            return True, content
        case {"type": "gemini", "content": content}:
            return False, content
    return None


def _pi(row: object) -> _Message:
    match row:
        case {"type": "message", "message": {"role": "user" | "assistant" as role, "content": content}}:
            return role == "user", content
    return None


def _text(content: object) -> str:
    match content:
        case str(text) | {"text": str(text)}:
            return text
        case list(parts):
            return "\n".join(_text(part) for part in parts if not isinstance(part, list)).strip()
    return ""


_FORMATS: dict[str, Callable[[object], _Message]] = {"claude": _claude, "codex": _codex, "gemini": _gemini, "pi": _pi}
