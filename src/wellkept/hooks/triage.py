"""Whether an event needs the core at all. After most tool calls, a look at the SQLite file shows that it does not."""

import os

from wellkept.hooks.clients import run_key
from wellkept.hooks.conversation import Conversation, State
from wellkept.hooks.event import START, TOOL, Event
from wellkept.hooks.options import Options
from wellkept.store import change_check
from wellkept.system.home import LOGIN_FILE, STORE_FILE, home


def context_for(options: Options, event: Event) -> str:
    """Return the context that an event adds for the agent, or "" for none. The core is imported only if needed."""
    conversation = Conversation(run_key(options.agent, event.conversation), event.subagent)
    if event.moment == START:
        with conversation as state:
            state.needs_brief = True  # Saved first, so that the next prompt makes up for a start that fails.
    if event.moment != TOOL or not _store_is_a_file():
        from wellkept.hooks.responder import Responder

        with Responder(options, event) as responder, conversation as state:
            return responder.respond(state)
    # Parallel hooks wait here while the first loads the core, and then find nothing left to say.
    with conversation as state:
        if state.scope == options.scope(event.cwd) and _skip_ahead(state, event.files):
            return ""
        from wellkept.hooks.responder import Responder

        with Responder(options, event) as responder:
            return responder.respond(state)


def _store_is_a_file() -> bool:
    if os.environ.get("WELLKEPT_DATABASE_URL"):
        return False
    server = os.environ.get("WELLKEPT_SERVER")
    return server.strip().lower() == "off" if server else not os.path.exists(os.path.join(home(), LOGIN_FILE))


def _skip_ahead(state: State, files: list[str]) -> bool:
    """Move the cursor to the newest event if there is nothing to say, and return whether that is so."""
    store = os.path.join(home(), STORE_FILE)
    newest = change_check.quiet_until(store, state.cursor or 0, state.spaces, files, state.shown)
    if newest is not None:
        state.cursor = newest
    return newest is not None
