"""Wording for the model of an application's user. It has no shell, and no use for the name of that user's space."""

import re
from contextlib import suppress
from functools import lru_cache

from wellkept.api.memory import Memory
from wellkept.api.wrapper import client_of
from wellkept.memory.access.spaces import check_space
from wellkept.memory.core.identity import is_for_user
from wellkept.model import names, user_labels
from wellkept.model.errors import Unauthenticated, Unavailable, WellkeptError

_ADVICE = re.compile(r"(?<=[.;]) (?:(?![.;] ).)*(?:`wellkept |: wellkept | --[a-z]|name it as |without naming).*")
"""The end of a message, from the first later sentence whose remedy is a command, a flag or another space."""


@lru_cache(maxsize=8)
def current_space(memory: Memory) -> str:
    return client_of(memory).call(check_space)


def _is_users(memory: Memory, *, ask: bool) -> bool:
    """Whether this is an application's user's memory. Only a server knows that of a token, so it may have to `ask`."""
    with suppress(WellkeptError):
        return is_for_user(client_of(memory).caller) or (ask and names.is_user(current_space(memory)))
    return False


def refusal(error: WellkeptError, memory: Memory | None) -> str:
    """Return an error as the text that a model is shown. `memory` is None if that could not be opened."""
    message = error.message
    if memory and _is_users(memory, ask=not isinstance(error, Unavailable | Unauthenticated)):
        message = re.sub(user_labels.SPACE, "this user's memory", re.sub(r";$", ".", _ADVICE.sub("", message)))
    return f"Refused ({error.code}): {message}"
