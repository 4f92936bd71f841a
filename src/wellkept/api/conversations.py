"""Past conversations for the edges: which store holds them, and searching them along with the notes.

They are kept in the client's own store, unless that is a server to which the user has not let them go. Then they are in
this machine's store, and are searched by keyword, since a machine that uses a server needs no model.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

from wellkept.api.client import Client
from wellkept.api.local_backend import open_database
from wellkept.local.conversations import consent
from wellkept.memory.core.client import BaseClient
from wellkept.memory.core.identity import Caller, is_for_user
from wellkept.memory.retrieval.search import search as search_notes
from wellkept.model import names
from wellkept.model.errors import Invalid
from wellkept.model.results import Hits
from wellkept.system import settings
from wellkept.system.home import STORE_FILE

if TYPE_CHECKING:  # Most searches need none of this.
    from wellkept.local.conversations.keeper import Keeper
    from wellkept.model.conversations import Excerpt

_ONLY_NOTES = ("within", "prefix", "kind", "ref", "metadata", "author")


@contextmanager
def kept(client: Client) -> Iterator[BaseClient | None]:
    """Yield a client for the store in which the caller's conversations are kept now, or None if they are not."""
    if client.conversations == "in_store":
        yield BaseClient(client.backend, client.caller)
    elif not client.conversations or client.caller.acting_as or is_for_user(client.caller) or not consent.is_on():
        yield None
    elif consent.load().allows(client.backend.location):
        yield BaseClient(client.backend, client.caller)
    else:
        with _on_this_machine(client) as local:
            yield local


@contextmanager
def everywhere(client: Client) -> Iterator[list[BaseClient]]:
    """Yield a client for the caller's own store and then, if that is a server, for any on this machine."""
    own = BaseClient(client.backend, client.caller)
    if consent.is_shared(client.backend.location) and (settings.home() / STORE_FILE).exists():
        with _on_this_machine(client) as local:
            yield [own, local]
    else:
        yield [own]


@contextmanager
def keeper(client: Client) -> Iterator["Keeper"]:
    """Yield a `Keeper` for the caller's project, once what is past its age is erased. Raise if none may be kept."""
    from wellkept.local.conversations.keeper import Keeper
    from wellkept.memory.conversations import keeping

    with kept(client) as store, everywhere(client) as stores:
        if store is None:
            raise Invalid("past conversations are off, so none is kept. Turn them on: wellkept conversations on")
        standings = {it.backend.location: it.call(keeping.standing) for it in stores}
        for it in stores:
            if standings[it.backend.location].overdue:
                it.call(keeping.expire)
                standings[it.backend.location] = it.call(keeping.standing)
        yield Keeper(
            store,
            extents=standings[store.backend.location].extents,
            forgotten={id for it in standings.values() for id in it.forgotten},
            days=consent.load().days,
            untrusted=standings[client.backend.location].untrusted,
        )


def search(client: Client, query: str, *, limit: int, **filters: Any) -> Hits:
    """Search the notes and then, unless a filter asks for notes alone, the caller's past conversations."""
    notes = client.call(search_notes, query, limit=limit, **filters)
    narrowed = any(map(filters.get, _ONLY_NOTES)) or filters.get("section") not in (None, "chat")
    if narrowed or names.is_past(client.caller.space or ""):
        return notes
    with kept(client) as store:
        if store is None:
            return notes
        from wellkept.memory.conversations import finding
        from wellkept.model.conversations import merged

        shared = {name: filters[name] for name in ("since", "until", "explain") if name in filters}
        return merged(notes, store.call(finding.search, query, **shared), limit)


def around(client: Client, id: str) -> "Excerpt | None":
    """Return the exchanges around a message of the caller's past conversations, or None if `id` names no such one."""
    if not names.is_id(id.lower()):
        return None
    with kept(client) as store:
        if store is None:
            return None
        from wellkept.memory.conversations import reading

        return store.call(reading.around, id)


@contextmanager
def _on_this_machine(client: Client) -> Iterator[BaseClient]:
    """Yield a client for the same project in this machine's own store."""
    caller = client.caller
    with closing(open_database(str(settings.home()))) as backend:
        backend.engine.model = None
        project = names.shared_part(names.space_name(caller.space or caller.project or names.ROOT))
        yield BaseClient(backend, Caller(settings.user(), agent=caller.agent, project=project or None))
