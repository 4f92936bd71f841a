"""Bringing a repository's memory along when its remote, and so the name of its space, has changed."""

from contextlib import closing, suppress

from wellkept.api.local_backend import open_database
from wellkept.local import project
from wellkept.local.clones import Clone
from wellkept.memory.access.moving import move_space
from wellkept.memory.access.spaces import create_space, info
from wellkept.memory.core.client import Backend, BaseClient
from wellkept.memory.core.identity import Caller
from wellkept.model import names
from wellkept.model.administration import SpaceInfo
from wellkept.model.errors import Forbidden, Invalid, NotFound, WellkeptError
from wellkept.system import settings
from wellkept.system.home import STORE_FILE


def follow(backend: Backend, clone: Clone) -> str:
    """Move a repository's earlier space to its present name where that is safe, and return a notice, or "".

    If it stays behind, this is tried and said again until the new space has been made.
    """
    notice, settled = "", False
    with suppress(WellkeptError):  # The call that comes next says what is wrong with the store.
        here = look_up(backend, clone.space) if clone.earlier else None
        if here:
            _follow_server(backend, clone, here.name)
        elif old := _move_if_safe(backend, clone):
            notice = f"its memory has moved from {old} to {clone.space}."
        if left := None if notice else left_behind(backend, clone, here):
            notice = f"its earlier memory is still in {left.name}. `wellkept doctor` says how to bring it."
        settled = bool(here or not left)
    clone.record(settled=settled)
    return notice and f"This repository's remote has changed, and {notice}"


def left_behind(backend: Backend, clone: Clone, here: SpaceInfo | None) -> SpaceInfo | None:
    """Return the latest of a repository's earlier spaces that holds anything, and is not the one `here` now."""
    found = filter(None, (look_up(backend, name) for name in clone.earlier))
    return next((it for it in found if (it.notes or it.pending) and not (here and here.name == it.name)), None)


def doubt(backend: Backend, clone: Clone, old: str) -> str:
    """Return why a repository may be another than the one that had a space, or "" if it seems only renamed."""
    if other := clone.other_user(lambda name: name == old or _leads_to(backend, name, old)):
        return f"{other} still uses it"
    if old in project.remote_spaces(clone.directory):
        return "one of the remotes here still has that address"
    (old_owner, _, old_name), (owner, _, name) = old.rpartition("/"), clone.space.rpartition("/")
    is_related = old == project.saved_name(clone.directory) or old_name == name or old_owner == owner != ""
    return "" if is_related else "the new address has neither its name nor its owner"


def look_up(backend: Backend, name: str) -> SpaceInfo | None:
    """Return the space that a name leads to, or None if there is none that this machine's user may read."""
    with suppress(NotFound, Forbidden, Invalid):
        return _client(backend, name).call(info)
    return None


def _move_if_safe(backend: Backend, clone: Clone) -> str | None:
    """In this machine's own store, move the space that a repository used last. Return its old name if it moved."""
    earlier = [] if "://" in backend.location else clone.earlier
    old = next(filter(None, (_in_use(backend, name) for name in earlier)), "")
    # A name that the repository never had is one that somebody chose.
    return old if old in earlier and not doubt(backend, clone, old) and _rename(backend, old, clone.space) else None


def _follow_server(backend: Backend, clone: Clone, moved_to: str) -> None:
    """Once a server's space has moved, do the same in this machine's store, which may keep its past conversations."""
    if "://" in backend.location and (settings.home() / STORE_FILE).exists():
        with closing(open_database(str(settings.home()))) as local:
            for old in clone.earlier:
                if _leads_to(backend, old, moved_to) and _in_use(local, old):
                    _rename(local, old, clone.space)


def _rename(backend: Backend, old: str, new: str) -> bool:
    """Move a space if this machine's user may and nothing but its name would change. Return whether it moved."""
    client = _client(backend, old)
    with suppress(WellkeptError):
        client.call(create_space, old, exist_ok=True)  # A project with nothing but conversations has yet to be made.
        shown = client.call(move_space, new, dry_run=True)
        return not (shown.access or shown.effects) and bool(client.call(move_space, new, if_match=shown.etag))
    return False


def _in_use(backend: Backend, name: str) -> str | None:
    """Return the name that one leads to, if there is such a space or the user has past conversations in it."""
    if found := look_up(backend, name):
        return found.name
    return name if (past := look_up(backend, f"{names.ME}/{name}")) and past.notes else None


def _leads_to(backend: Backend, name: str, space: str) -> bool:
    return (found := look_up(backend, name)) is not None and found.name == space


def _client(backend: Backend, space: str) -> BaseClient:
    return BaseClient(backend, Caller(settings.user(), space=space))
