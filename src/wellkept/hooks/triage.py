"""Whether an event needs the core at all. After most tool calls, a look at the SQLite file shows that it does not."""

import os

from wellkept.hooks.clients import run_key
from wellkept.hooks.conversation import Conversation, State
from wellkept.hooks.event import START, TOOL, Event
from wellkept.hooks.options import Options
from wellkept.store import change_check
from wellkept.system.home import LOGIN_FILE, STORE_FILE, home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wellkept.hooks.respond import Responder


def context_for(options: Options, event: Event) -> str:
    conversation = Conversation(run_key(options.agent, event.conversation), event.subagent)
    if event.moment == START:
        with conversation as state:
            state.needs_brief = True  # Saved first, so that the next prompt makes up for a start that fails.
    if event.moment != TOOL or not _store_is_a_file():
        with _responder(options, event) as responder, conversation as state:
            return responder.respond(state)
    # Parallel hooks wait here while the first loads the core, and then find nothing left to say.
    with conversation as state:
        if state.scope == options.scope(event.cwd) and _skip_ahead(state, event.files):
            return ""
        with _responder(options, event) as responder:
            return responder.respond(state)


def _store_is_a_file() -> bool:
    if server := os.environ.get("WELLKEPT_SERVER"):
        return server.strip().lower() == "off" and not os.environ.get("WELLKEPT_DATABASE_URL")
    return not os.environ.get("WELLKEPT_DATABASE_URL") and not os.path.exists(os.path.join(home(), LOGIN_FILE))


def _skip_ahead(state: State, files: list[str]) -> bool:
    """Move the cursor to the newest event, if there is nothing to say."""
    newest = change_check.quiet_until(
        os.path.join(home(), STORE_FILE), state.cursor or 0, state.spaces, files, state.shown
    )
    if newest is not None:
        state.cursor = newest
    return newest is not None


def _responder(options: Options, event: Event) -> "Responder":
    from wellkept.hooks.respond import Responder

    return Responder(options, event)
