"""Opening a store, and the methods that concern the whole of it."""

import os
from dataclasses import replace
from typing import Self

from wellkept.api.client import open_client
from wellkept.api.memory import Memory
from wellkept.api.remedies import Remedies
from wellkept.api.wrapper import ProgramClient, Wrapper, check_name, check_place, method_for
from wellkept.memory.access import members as _members, spaces as _spaces, tokens as _tokens
from wellkept.memory.upkeep import suggestions as _suggestions, verify as _verify
from wellkept.memory.upkeep.verify import Verified
from wellkept.model.policy import SpaceKind


def open(location: str | os.PathLike[str] | None = None, *, token: str | None = None) -> "Store":
    """Open a store, making it on first use.

    `location` is a folder for a SQLite file, a `postgresql://` address, or a server's address, which takes a `token`.
    Without it, the first of these decides: `WELLKEPT_SERVER`, `WELLKEPT_DATABASE_URL`, `wellkept login` and
    `WELLKEPT_HOME`. Whoever opens a database is its owner, under their operating-system name.
    """
    place = None if location is None else check_place(location)
    with Remedies("python", arguments=[place]):
        client = open_client(place, None if token is None else check_name(token))
    return Store(ProgramClient(client.backend, client.caller))


class Store(Wrapper):
    """A database of spaces. It can be shared between threads, and other processes can use it at the same time."""

    def space(self, name: str | None = None, *, create: bool = False, kind: SpaceKind | None = None) -> "Memory":
        """Return the memory of one space. `@me` is your personal space, and `/` stands for the whole store.

        With no name it is the space of the working directory, as on the command line, and the first write makes it.
        With `create`, a space that is missing is made now, as a `kind` of space or else as a project.
        """
        with self._remedies(name):
            return Memory(self._client.in_space(None if name is None else check_name(name), create=create, kind=kind))

    def acting_as(self, principal: str) -> Self:
        """Return the same store with another principal's rights. A server does not allow this."""
        return type(self)(self._client.acting_as(check_name(principal)))

    def verify(self, *, repair: bool = False) -> Verified:
        """Check the database, every note's history and every index. With `repair`, rebuild any wrong index."""
        with self._remedies() as remedies:
            found = self._client.call(_verify.verify)
            if repair and (spaces := sorted({it.space for it in found.items if it.repairable and it.space})):
                self._client.call(_verify.rebuild, spaces)
                found = replace(self._client.call(_verify.verify), repaired=tuple(spaces))
            return remedies.in_result(found)

    spaces = method_for(_spaces.list_spaces)
    whoami = method_for(_tokens.whoami)
    create_token = method_for(_tokens.create_token)
    revoke_token = method_for(_tokens.revoke_token)
    tokens = method_for(_tokens.list_tokens)
    suggestions = method_for(_suggestions.list_suggestions)
    accept_suggestion = method_for(_suggestions.accept_suggestion)
    dismiss_suggestion = method_for(_suggestions.dismiss_suggestion)
    remove_principal = method_for(_members.remove_principal)

    def close(self) -> None:
        self._client.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
