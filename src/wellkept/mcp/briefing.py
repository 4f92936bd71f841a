"""The brief for a client without hooks. It follows a conversation's first tool result, which every client shows whole.

The server's instructions would come sooner, but most clients cut or hide them, and at the handshake nobody can know
yet whether a hook will fire.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from wellkept.api import pick_up
from wellkept.api.memory import Memory
from wellkept.api.wrapper import client_of
from wellkept.hooks import presence
from wellkept.hooks.clients import AGENTS, USUAL_CAP, in_hooks, run_key
from wellkept.hooks.conversation import Conversation, enclosing_runs
from wellkept.hooks.shared_model import SharedModel
from wellkept.memory.retrieval import context
from wellkept.model.errors import WellkeptError
from wellkept.system import git

PAUSE = 30 * 60
"""Seconds without a tool call after which a client that names no conversation is taken to have begun another."""


@contextmanager
def optional(what: str) -> Iterator[None]:
    """Log a failure of something that only accompanies a tool's result, and go on without it."""
    try:
        yield
    except WellkeptError as error:
        logging.getLogger("wellkept").warning("%s could not be given: %s", what, error.message)
    except Exception:
        logging.getLogger("wellkept").exception("%s could not be given", what)


def brief_text(memory: Memory, cap: int = USUAL_CAP) -> str:
    """Return the brief within `cap` bytes, or "" if it has no notes. Those in it are recorded as served to the run."""
    text = client_of(memory).call(context.hook_brief, cap=cap).text
    return text if "\n- " in text else ""


def hook_names(client: str, memory: Memory) -> set[str]:
    """Return the agents whose hooks this client may run, going by its own name and by the one that it acts under.

    There are none for an application's user who is named by their id or token, since no hook gives that user's brief.
    """
    caller = client_of(memory).caller
    if caller.end_user is not None or caller.token_space:
        return set()
    return {in_hooks(client), caller.agent or ""}.intersection(AGENTS)


def shares_id(agent: str, conversation: str | None) -> bool:
    """Whether the agent's hooks are sure to know the conversation by this id. VS Code may have two for one chat."""
    return conversation is not None and agent != "copilot"


class Briefing(Protocol):
    """Knows which conversations have had the brief. A `conversation` is the id that a request gives, if any."""

    def is_due(self, client: str, conversation: str | None, memory: Memory) -> bool:
        """Whether the tool call about to be made is to bring the brief."""

    def give(self, conversation: str | None, memory: Memory) -> str:
        """Return the brief, which then counts as given."""

    def in_instructions(self, client: str, cap: int) -> str:
        """Return the brief for a client that discovers the server, if no tool result could bring it, or else ""."""


class LocalBriefing:
    """The briefing of a server on its client's machine, where hooks leave their records."""

    def __init__(self) -> None:
        self._last_call: dict[str | None, float] = {}

    def is_due(self, client: str, conversation: str | None, memory: Memory) -> bool:
        last = self._last_call.get(conversation)
        is_new = last is None or (conversation is None and time.time() - last > PAUSE)
        if is_new and not any(_has_hooks(agent, conversation) for agent in hook_names(client, memory)):
            return True
        self._last_call[conversation] = time.time()
        return False

    def give(self, conversation: str | None, memory: Memory) -> str:
        client, parts = client_of(memory), [brief_text(memory)]
        with optional("The last conversation"):
            parts.append(pick_up.last(client, git.branch(Path.cwd()))[0])
        if isinstance(backend := client.backend, SharedModel):
            backend.flush_exposure()  # Not a moment later, when the client may have killed this process.
        self._last_call[conversation] = time.time()
        return "\n".join(filter(None, parts))

    def in_instructions(self, client: str, cap: int) -> str:
        return ""


def _has_hooks(agent: str, conversation: str | None) -> bool:
    """Whether hooks have run in the conversation. If its first one failed, the next brings the brief."""
    if conversation and shares_id(agent, conversation):
        return Path(Conversation(run_key(agent, conversation)).file).is_file()
    return agent in enclosing_runs() or presence.is_recent(agent, str(Path.cwd()))
