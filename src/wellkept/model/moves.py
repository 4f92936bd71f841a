"""What moving a space returns. These are public, like those in `results`."""

from typing import Literal

from wellkept.model.records import Record


class AccessChange(Record):
    """A person, an agent or a token whose access to a `space`, and so to those below it, a move changes.

    `before` and `after` are each a role, "inherits" for reading its live notes from below, or None. A token has its
    principal's `name`, and its own id as `token`. One without a limit to some spaces goes with its principal, unlisted.
    """

    name: str
    kind: Literal["person", "agent", "token"]
    space: str
    before: str | None
    after: str | None
    token: str | None = None


class Moved(Record):
    """A move of the space `old_name` to `name`. With `dry_run`, it was only shown.

    `below` has the new names of the shared spaces that go along. `access` says who gains or loses, and `effects` what
    else changes, a sentence each. `etag` changes whenever any of this does.
    """

    name: str
    old_name: str
    below: tuple[str, ...]
    access: tuple[AccessChange, ...]
    effects: tuple[str, ...]
    dry_run: bool
    etag: str
