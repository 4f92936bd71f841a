"""Confining a request to one of an application's users."""

from wellkept.memory.core.identity import Caller
from wellkept.model import names
from wellkept.model.errors import Forbidden
from wellkept.model.nouns import Run

_OPEN_TO_USERS = frozenset(
    """remember write write_draft append append_line relabel edit move delete delete_prefix attach log restore reaffirm
    settle withdraw read list_notes search recall context brief opening history pending export_page check_space
    start_run end_run undo whoami revoke_token search_conversations around_message""".split()  # noqa: SIM905
)
"""What a user's token may do. Its holder is no member, so a new operation is closed to them until it is named here."""


def user_space(caller: Caller, run: Run | None, place: str) -> str | None:
    """Return the name of the user's space that a request is confined to, or None. `place` is where it is made.

    A user's token or a user's run confines it even if it names only their application, or no space at all.
    """
    by_token = caller.token_space
    by_run = run.space if run and names.is_user(run.space) else None
    if by_token and run and run.space != by_token:
        raise Forbidden("that run is not this user's. Leave it out, or start one for them.")
    if by_run and names.is_forgotten(by_run):
        return by_run
    own = by_token or by_run
    if not (own or caller.end_user is not None or names.is_user(place)):
        return None
    name = names.space_name(own if own and caller.space is None else place)
    if caller.end_user is not None:
        name = names.user_space(names.check_application(name), caller.end_user)
    if own and name not in (own, names.before_holder(own)):
        what = "token" if by_token else "run"
        raise Forbidden(f"this {what} is for one user alone, in one application. Leave out the space and the user.")
    return own or name


def check_operation(caller: Caller, name: str) -> None:
    """Raise `Forbidden` if the caller has a user's token, and an operation is not open to one."""
    if caller.token_space and name not in _OPEN_TO_USERS:
        raise Forbidden(f"a user's token only reads and writes that user's memory. Use the application's for {name}.")
