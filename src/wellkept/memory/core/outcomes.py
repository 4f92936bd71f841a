"""Work on many items, where one that is refused does not stop the rest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wellkept.guards.credentials import mask_credentials
from wellkept.memory.core.session import Session
from wellkept.model.errors import Invalid, WellkeptError
from wellkept.model.results import Outcome, Written
from wellkept.store.db.database import WouldWrite


def attempt(session: Session, path: str, write: Callable[[], Outcome]) -> Outcome:
    """Return the outcome of `write`. If that fails, take back what it did and return the refusal of `path`."""
    session.start_item()
    try:
        with session.savepoint():
            return write()
    except WouldWrite:  # A rehearsal goes on to the next item.
        return Outcome(space=session.home.name, path=path, status="unchanged")
    except WellkeptError as error:
        return refusal(session.home.name, path, error)
    except UnicodeEncodeError:
        return refusal(session.home.name, path, Invalid("it holds bytes that are not text. Give it as UTF-8."))


def outcome_of(written: Written) -> Outcome:
    """Return a write's result as a report's item. A live deletion becomes "deleted", and a rejection "refused"."""
    deleted = written.status == "live" and written.change == "delete"
    status = "deleted" if deleted else "refused" if written.status == "rejected" else written.status
    ended = f"it ends your earlier proposal, revision {written.supersedes}." if written.supersedes else None
    return Outcome(
        space=written.space,
        path=written.path,
        status=status,
        reason=ended,
        flags=written.flags,
        archived=written.archived,
    )


def refusal(space: str, path: str, error: WellkeptError) -> Outcome:
    """Return an error as one item of a report, with any credential in it masked."""
    reason = safe_to_show(error.message)
    return Outcome(space=space, path=safe_to_show(path), status="refused", code=error.code, reason=reason)


def safe_to_show(text: str) -> str:
    """Return text with credentials masked and bytes that are not text replaced, as refused input needs."""
    return mask_credentials(text.encode(errors="replace").decode())


@contextmanager
def checked_input() -> Iterator[None]:
    """Raise `Invalid` for input that is not text, and mask any credential that an error's message quotes."""
    try:
        yield
    except UnicodeEncodeError:
        raise Invalid("the input holds bytes that are not text. Give it as UTF-8.") from None
    except WellkeptError as error:
        error.args = (mask_credentials(error.message),)
        raise
