"""Which text of a prompt recall reads."""

from wellkept.text.terms import query_terms

MAX_PROMPT, MAX_EMBEDDED = 4000, 500
"""How many characters of a prompt are searched by keyword, and how many by meaning."""
PASTE, REQUEST = 1000, 300
"""A prompt of over `PASTE` characters may be mostly pasted, with a request of up to `REQUEST` at either end."""
FOLLOW_UP_TERMS, FOLLOW_UP_SIZE = 4, 60


def readings(prompt: str, previous: str = "") -> list[str]:
    """Return the texts that a note may bear on: the prompt, a follow-up in context, and a long prompt's end lines."""
    found = [ends(prompt := prompt.strip()), in_context(prompt, previous)]
    if len(prompt) > PASTE:
        found += [prompt[:REQUEST].partition("\n")[0], prompt[-REQUEST:].rpartition("\n")[2]]
    return list(dict.fromkeys(found))


def is_follow_up(prompt: str) -> bool:
    """Whether a prompt is so short that its subject may be in the one before, as that of "ok, do it" is."""
    return len(prompt) <= FOLLOW_UP_SIZE and len(query_terms(prompt)) <= FOLLOW_UP_TERMS


def in_context(prompt: str, previous: str) -> str:
    """Return a follow-up after the text before it, and any other prompt alone. It is the next prompt's `previous`."""
    return ends(f"{previous}\n{prompt}" if previous and is_follow_up(prompt) else prompt)


def ends(prompt: str, size: int = MAX_PROMPT) -> str:
    """Return a prompt, or the start and end of one over `size`, since a request comes before or after a paste."""
    return prompt if len(prompt) <= size else f"{prompt[: size // 2]}\n{prompt[1 - size // 2 :]}"
