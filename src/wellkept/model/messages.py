"""Messages as applications have them, in Wellkept's shape, OpenAI's or Anthropic's."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, TypedDict

import msgspec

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
_ROLES_AS_TYPES = ("system", "human", "ai", "tool")
"""LangChain's messages have a type in place of a role."""
_MAX_NAME = 64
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
    role, name, kind = (_short(given.get(field)) for field in ("role", "name", "type"))
    role = role or (kind if kind in _ROLES_AS_TYPES else "")
    if isinstance(given.get("metadata"), Mapping):  # Some libraries allow any value, which is then left out.
        known["metadata"] = given["metadata"]
    sources = ("text",) if is_plain else ("content", "parts", "refusal")
    known["content"] = next(filter(None, map(given.get, sources)), None)
    try:
        message = msgspec.convert(known, Message, strict=False)
    except msgspec.ValidationError as error:
        hint = " A time is text, such as 2026-03-02T10:00Z." if "$.time" in str(error) else ""
        raise Invalid(f"message {number} cannot be read. {str(error).replace('`$.', '`')}.{hint}") from None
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


def is_systems(speaker: str) -> bool:
    return role_in(speaker) in _SYSTEM_ROLES


def is_persons(speaker: str) -> bool:
    """Whether a speaker is named like neither an agent nor a part of the system."""
    return not (is_agents(speaker) or is_systems(speaker))


def _short(name: object) -> str:
    return " ".join(name[:_MAX_NAME].split()) if isinstance(name, str) else ""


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
