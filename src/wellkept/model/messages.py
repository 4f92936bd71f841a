"""Messages as applications have them, in Wellkept's shape, OpenAI's or Anthropic's, and which were sent before."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Annotated, Any, TypedDict

import msgspec

from wellkept.model.content import digest
from wellkept.model.errors import Invalid

Content = str | list[str | dict[str, Any]] | None


class Message(TypedDict, total=False):
    """One turn of a conversation: a `text` and its `speaker`, or a `content` and its `role`, as a model's API has them.

    `content` is text or a list of parts. `time` is an ISO 8601 moment, and `metadata` a small JSON object.
    """

    id: str | int | None
    text: str
    speaker: str | None
    time: str | None
    metadata: dict[str, Any] | None
    role: str
    content: Content


def _either(*types: str) -> dict[str, object]:
    return {"anyOf": [{"type": it} for it in (*types, "null")]}


# Not `Message` itself, which would drop other fields before they could be reported.
_PROPERTIES = {
    "id": _either("string", "integer"),
    "text": {"type": "string"},
    "speaker": _either("string"),
    "time": _either("string"),
    "metadata": _either("object"),
    "role": {"type": "string"},
    "content": {"anyOf": [{"type": "string"}, {"type": "array", "items": {}}, {"type": "null"}]},
}
AnyMessage = Annotated[
    Mapping[str, Any],
    msgspec.Meta(
        description=Message.__doc__, extra_json_schema={"properties": _PROPERTIES, "additionalProperties": True}
    ),
]

_NOT_SAID = {
    "system": "is a system prompt, which holds the application's words and what was recalled",
    "developer": "is a system prompt, which holds the application's words and what was recalled",
    "tool": "is a tool's result, which is content from outside",
    "function": "is a tool's result, which is content from outside",
}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_ENOUGH_ALIKE = 3
_AGENT_ROLES = frozenset(
    {"assistant", "agent", "ai", "bot", "model", "claude", "codex", "gemini", "chatgpt", "gpt", "pi"}
)
_SYSTEM_ROLES = frozenset({"system", "developer", "tool", "function", "memory", "observation", "environment"})


@dataclass(frozen=True, slots=True)
class Turn:
    """What is kept of a message. `left_out` names its other parts and fields. `skipped` says why nothing is kept."""

    text: str = ""
    speaker: str = ""
    id: str | None = None
    time: str | None = None
    metadata: Mapping[str, Any] | None = None
    left_out: tuple[str, ...] = ()
    skipped: str | None = None
    role: str = ""


def read(given: Mapping[str, Any], number: int = 1) -> Turn:
    """Return what to keep of a message, or raise `Invalid` if it has no known shape. `number` is its place."""
    is_plain = isinstance(given.get("text"), str)
    if not (is_plain or given.keys() & {"content", "parts", "role", "type"} or given.keys() == {"id"}):
        raise Invalid(f"message {number} has no `content` or `text`. Give it one of them.")
    known = {name: given[name] for name in ("id", "speaker", "time") if name in given}
    role, name = (it if isinstance(it := given.get(field), str) else "" for field in ("role", "name"))
    if isinstance(given.get("metadata"), Mapping):  # Some libraries allow any value, which is then left out.
        known["metadata"] = given["metadata"]
    sources = ("text",) if is_plain else ("content", "parts", "refusal")
    known["content"] = next(filter(None, map(given.get, sources)), None)
    try:
        message = msgspec.convert(known, Message, strict=False)
    except msgspec.ValidationError as error:
        raise Invalid(f"message {number} cannot be read. {str(error).replace('`$.', '`')}.") from None
    text, parts = _text_of(message["content"])
    used = {*known.keys() - {"content"}, *sources, "role", "name", "type"}
    left_out = tuple(dict.fromkeys([*parts, *(field for field, it in given.items() if it and field not in used)]))
    if not is_plain and (why := _NOT_SAID.get(role.lower()) or (None if text.strip() else "has no text")):
        return Turn(skipped=why, left_out=left_out)
    speaker = (message.get("speaker") or (f"{role} ({name})" if role and name else role or name)).strip()
    id = None if message.get("id") in (None, "") else str(message["id"])
    return Turn(text, speaker, id, message.get("time"), message.get("metadata"), left_out, role=role)


def role_in(speaker: str) -> str:
    """Return the first word of a speaker's name in lower case: `tool` for both `tool:search` and `toolResult`."""
    words = "".join(it if it.isalpha() else " " for it in speaker).lower().split()
    return words[0].removesuffix("result") if words else ""


def is_agents(speaker: str) -> bool:
    return role_in(speaker) in _AGENT_ROLES


def is_persons(speaker: str) -> bool:
    """Whether a speaker is named like neither an agent nor a part of the system."""
    return role_in(speaker) not in _AGENT_ROLES | _SYSTEM_ROLES


def sent_before(kept: Sequence[Hashable], given: Sequence[Hashable]) -> dict[int, int]:
    """Return, by its place in `given`, the place in `kept` of each message that is one of those sent again.

    That is none unless the list is the thread's history, or a window on it. A "yes" by itself is said anew.
    """
    start = next((at for at, pair in enumerate(zip(kept, given, strict=False)) if pair[0] != pair[1]), None)
    if start is None:
        return {at: at for at in range(min(len(kept), len(given)))}
    # The matcher prefers the earliest of equal runs, and a window is at the end.
    return max((_aligned(kept, given, it) for it in (max(len(kept) - len(given), 0), 0)), key=len)


def mark(speaker: str, text_digest: str) -> str:
    """Return a checksum of a message that is too short to tell what it said."""
    return digest(f"{speaker} {text_digest}".encode(errors="replace"))[:6]


def count_erased(last_erased: Sequence[str], kept: Sequence[str], given: Sequence[str]) -> int:
    """Return how many messages at the start of `given` are a thread's erased ones, sent again. All are marks.

    They end with the last two that were erased, or start the list with the last. A "yes" by itself is said anew.
    """
    for end in range(1, len(given) + 1):
        if (ending := list(given[max(end - 2, 0) : end])) != list(last_erased[-len(ending) :]):
            continue
        if kept and (kept[0] in given[end:] or (end > 2 and set(kept).isdisjoint(given[:end]))):
            return end
        if not kept and (end < len(given) or len(ending) == len(last_erased)):
            return end
    return 0


def _aligned(kept: Sequence[Hashable], given: Sequence[Hashable], start: int) -> dict[int, int]:
    blocks = SequenceMatcher(None, kept[start:], given).get_matching_blocks()[:-1]
    runs = [(start + old, new, size) for old, new, size in blocks]

    def shows_history(old: int, new: int, size: int) -> bool:
        at_an_end = old == 0 or old + size == len(kept)
        return size >= min(_ENOUGH_ALIKE, len(kept)) or (at_an_end and (new == 0 or size > 1))

    if not any(shows_history(*it) for it in runs):
        return {}
    return {new + step: old + step for old, new, size in runs for step in range(size)}


def _text_of(content: Content) -> tuple[str, list[str]]:
    """Return the text of a message's parts, and the types of those that are not text."""
    whole, others, after_citation = "", [], False
    for given in content if isinstance(content, list) else [content or ""]:
        part = {"text": given} if isinstance(given, str) else given
        if part.get("type", "text") in _TEXT_PARTS and isinstance(text := part.get("text", part.get("refusal")), str):
            # Anthropic cuts a sentence into parts wherever a citation starts or ends.
            runs_on = after_citation or part.get("citations") or not (whole and text)
            whole, after_citation = whole + ("" if runs_on else "\n\n") + text, bool(part.get("citations"))
        elif part.get("type") != "step-start":
            others.append(str(part.get("type", "a part with no type")))
    return whole, others
