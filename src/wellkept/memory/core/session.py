"""One caller inside one transaction: who they are, the space that they are in, and the run that they write in."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from wellkept.guards.screen import refuse_credentials, screen_user_id
from wellkept.memory.core import confinement
from wellkept.memory.core.identity import Caller, identify, stored_key
from wellkept.memory.core.lookup import Lookup, preset
from wellkept.model import names, paths
from wellkept.model.errors import Conflict, Forbidden, Invalid, TooLarge
from wellkept.model.memo import Memo
from wellkept.model.nouns import Origin, Role, Run, Space
from wellkept.model.policy import MB
from wellkept.model.results import Entry
from wellkept.store import events, runs, secrets, spaces, users
from wellkept.store.db.database import Transaction
from wellkept.store.vault import Vault

PAGE_ITEMS, PAGE_BYTES = 200, 8 * MB
"""A request with more changes than a page, or with more text, is bulk."""
MAX_HOLD = 10
"""Seconds after which a batch or a bulk request gives up its lock if another writer is waiting."""


class Session(Lookup):
    """In the rehearsal of a write, whose transaction only reads, a run or a space that it makes is left unsaved."""

    def __init__(
        self, db: Transaction, vault: Vault, caller: Caller, label: str, memo: Memo | None = None, *, live: bool = True
    ) -> None:
        """The caller's token must still be valid, unless this is not their `live` request but a record of one."""
        super().__init__(db, caller)
        self.vault = vault
        self.prepared: Any = None
        self.served: list[Entry] = []
        """Notes whose text the request hands out, which is recorded if that is to a run."""
        self.memo = memo or Memo()
        """It lasts from a write's rehearsal to the write."""
        self.submitted = 0
        """Bytes of text that have been put to the gate."""
        self._items, self._checked_at = 0, 0.0
        self._sealed: dict[frozenset[str], list[str]] = {}
        self._label = label
        self.identify(check_token=live)

    def identify(self, *, check_token: bool = False) -> None:
        """Work out who is acting and in which run. A move makes that out of date."""
        self.actor, self.run = identify(self.db, self.caller, check_token=check_token)
        self._follow_moves()
        if user_space := confinement.user_space(self.caller, self.run, self._place):
            self.actor = replace(self.actor, user_space=user_space)

    @property
    def namespace(self) -> str | None:
        return self.run.namespace if self.run else None

    def in_namespace(self, path: str) -> str:
        """Return where the caller's run writes when it names a path: under its own folder, for one in `kv/`."""
        return paths.in_namespace(path, self.namespace)

    @property
    def token_maker(self) -> str | None:
        """Who made the token in use, if that was not its own principal."""
        return self.caller.token.maker if self.caller.token else None

    @property
    def is_bulk(self) -> bool:
        return self._items > PAGE_ITEMS + 1 or self.submitted > PAGE_BYTES  # The call itself is an item too.

    def sealed_secrets(self, of_spaces: Iterable[str]) -> list[str]:
        """Return the secrets of the named spaces, encrypted."""
        if (key := frozenset(of_spaces)) not in self._sealed:
            self._sealed[key] = secrets.all_sealed(self.db, list(key))
        return self._sealed[key]

    def lock(self, space: str) -> None:
        """Keep other writers out of a space's top-level space, from the start of this transaction to its end."""
        self.db.lock(names.top_level(space))

    def start_item(self, *, of_batch: bool = False) -> None:
        """Count one of a request's changes. In a batch or in bulk, raise `TooLarge` if others have waited too long."""
        self._items += 1
        if not (self.db.writable and (of_batch or self.is_bulk)):
            return
        if (moment := time.monotonic()) > max(self.db.began + MAX_HOLD, self._checked_at + MAX_HOLD / 50):
            self._checked_at = moment
            if self.db.database.is_awaited(self.db):
                raise TooLarge(
                    f"this request kept other writers waiting after {MAX_HOLD} seconds, so none of it was stored. "
                    f"Send it in parts of up to {PAGE_ITEMS} changes, or again when the store is quiet."
                )

    def writing_run(self) -> Run:
        """Return the run that this request's writes belong to. If there is none, start one for them."""
        if self.run is None:
            key = self.caller.run
            refuse_credentials("run's name", key or "")
            label = self._label if key is None else "conversation" if self.caller.agent else key
            self.run = runs.add(
                self.db, self.actor, self.run_home, label=label, key=key and stored_key(self.caller, key)
            )
            self.actor = replace(self.actor, run=key and self.run.uuid)
        return self.run

    @property
    def run_home(self) -> str:
        """The name of the space for a new run. A new user is saved first, or forgetting would not find the run."""
        return (self.save(self.home) if self.actor.user_space else self.home).name

    def record(
        self, action: str, space: Space, note: str | None = None, revision: int | None = None, detail: str = ""
    ) -> int:
        """Add an event by the caller, and return its number. One about a note starts a run if there is none."""
        self.lock(space.name)
        run = self.writing_run() if note else self.run
        who = self.actor.principal
        return events.add(self.db, action, who, run, space.name, note, revision, detail, self.token_maker)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """Run a block that may fail, and leave nothing behind, while the rest of the request goes on."""
        try:
            with self.db.savepoint():
                yield
        except Exception:
            if self.db.writable:
                self.reload()
            raise

    @contextmanager
    def run_in(self, space: Space, label: str, **options: Any) -> Iterator[Run]:
        """Have a block's writes be a run of their own in a space. The `options` are those of `runs.add`."""
        caller, outer = self.caller, self.run
        self.caller = replace(caller, space=self.home.name)  # Or `home` would follow the run.
        self.run = run = runs.add(self.db, self.actor, space.name, label=label, outer=outer, **options)
        try:
            yield run
            runs.end(self.db, run)
        finally:
            self.caller, self.run = caller, outer

    @contextmanager
    def for_user(self, application: Space, id: str) -> Iterator[None]:
        """Have a block act in the memory of one of an application's users, as if the caller had named them."""
        caller, actor = self.caller, self.actor
        self.caller = replace(caller, end_user=id)
        self.actor = replace(actor, user_space=names.user_space(application.name, id))
        self.reload()
        try:
            yield
        finally:
            self.caller, self.actor = caller, actor
            self.reload()

    @contextmanager
    def dry_run(self, enabled: bool) -> Iterator[None]:
        """If `enabled`, take back all that the block does, any run or space that it makes included."""
        run, actor = self.run, self.actor
        with self.db.savepoint(keep=not enabled):
            yield
        if enabled:
            self.run, self.actor = run, actor
            self.reload()

    @cached_property
    def home(self) -> Space:
        """The space that the request is made in."""
        return self.space(self.actor.user_space or self._place)

    @property
    def _place(self) -> str:
        """The space that the caller names, or else that of their run or their project."""
        caller, started_in = self.caller, self.run.space if self.run else None
        # A conversation's run starts wherever its first write goes, which must not draw it away from its folder.
        conversing = caller.agent and not (self.run and names.is_id(id := caller.run or "") and id in self.run.uuid)
        usual = (caller.project or started_in) if conversing else (started_in or caller.project)
        return (usual or names.ROOT) if caller.space is None else caller.space

    @property
    def conversation(self) -> Space | None:
        """The space for notes that matter to this run alone, which may not be saved yet. None without a run."""
        if not (run := self.run) or self.actor.user_space or not (shared := names.before_holder(run.space)):
            return None
        space = preset(f"{shared}/conversation-{run.uuid[:8]}", "conversation")
        return replace(space, origin=Origin(run.uuid, run.principal, run.launcher))

    def save(self, space: Space) -> Space:
        """Return a space as saved, making it and recording that if new. A new shared space takes an owner."""
        if found := self.existing([space.name]):
            return found[0]
        self.lock(space.name)
        if names.is_past(space.name):
            self.save(self.space(space.name.partition("/")[0]))
        elif space.kind == "user":
            self.actor.require(Role.CONTRIBUTOR, space, "write")
            screen_user_id(self.caller.end_user or "")
            application = self.save(self.space(names.before_holder(space.name)))
        elif names.holder_of(space.name) or space == self.conversation:
            self.save(self.space(names.lineage(space.name)[1]))
        elif self.actor.granted(space.name) < Role.OWNER:
            raise Forbidden(f"only an owner can make a space. Ask one to run: wellkept space create {space.name}")
        elif self.follow(space.name) != space.name:
            raise Conflict(f"{space.name} has moved, and that name still leads there. Choose another name.")
        refuse_credentials("space's name", space.name.partition("/~")[0])
        if not self.db.writable:
            return space
        made = spaces.add(self.db, space)
        if space.kind == "user":
            users.add(self.db, made, application, self.caller.end_user or "")
        self.reload()
        self.record("space.create", made, detail=f"kind={space.kind}")
        return made

    def reload(self) -> None:
        """Forget what is known of spaces and their secrets, after a change to them."""
        super().reload()
        self._sealed.clear()
        self.__dict__.pop("home", None)

    def _follow_moves(self) -> None:
        """Replace the caller's names for spaces that have moved. For one that they may not follow, `home` raises."""
        given = place = self._place
        with suppress(Invalid):
            if not names.is_past(given):  # `space` follows those, once it has put a name for `@me`.
                place = self._leads_to(given := names.space_name(given))
        if (token := self.caller.token) and (limits := tuple(map(self._leads_to, token.spaces))) != token.spaces:
            self._become(token=replace(token, spaces=limits))  # A server may have looked it up before the move.
        if place != given and self._knows_of(place):
            self._become(**{"project" if self.caller.space is None else "space": place})

    def _become(self, **changes: Any) -> None:
        self.caller = replace(self.caller, **changes)
        self.actor, self.run = identify(self.db, self.caller)
