"""Running operations on a database that this process has opened."""

import zlib
from collections.abc import Sequence
from operator import call
from pathlib import Path
from typing import Any

from wellkept.embeddings.engine import Engine
from wellkept.memory.core import confinement
from wellkept.memory.core.identity import Caller
from wellkept.memory.core.operation import Call
from wellkept.memory.core.outcomes import checked_input
from wellkept.memory.core.request import Request
from wellkept.memory.core.session import Session
from wellkept.memory.history.recorder import READ_PATIENCE, Recorder
from wellkept.memory.upkeep.pruning import Pruner
from wellkept.memory.upkeep.retention import Retention
from wellkept.model.errors import TooLarge
from wellkept.model.memo import Memo, Runner
from wellkept.model.names import ROOT
from wellkept.model.nouns import Role
from wellkept.store import events, principals, spaces
from wellkept.store.db import migrate
from wellkept.store.db.database import Transaction
from wellkept.store.db.locks import LOCK_TIMEOUT
from wellkept.store.vault import Vault
from wellkept.system import settings

MAX_BATCH = 50_000


def open_database(location: str | None = None) -> "LocalBackend":
    """Open the store in a folder or at a PostgreSQL address, by default the one that the environment names."""
    place = settings.store_location(location)
    return LocalBackend(place, settings.user(), settings.key_file(place), settings.model())


class LocalBackend:
    """A store's database, with the secrets' vault and the embedding engine. Threads can share it."""

    def __init__(self, location: Path | str, owner: str, key_file: Path, model: str | None) -> None:
        self.vault = Vault(key_file)
        self.database = migrate.open_database(location, _derive)
        self.scan: Runner = call
        """How the guards' scans are run."""
        self.location = str(location)
        self.engine = Engine(self.database, model)
        self.pruner = Pruner(self.database)
        self.retention = Retention(self.database)
        self._exposure = Recorder(
            self.database, _spool(location), lambda db, caller: Session(db, self.vault, caller, "read", live=False)
        )
        try:
            self._admit(owner)
        except BaseException:
            self.close()
            raise

    def execute(self, caller: Caller, calls: Sequence[Call], key: str | None = None) -> list[Any]:
        """Run all calls or none, once at most for a `key`. Notes served to a run are recorded as its exposure."""
        if len(calls) > MAX_BATCH:
            raise TooLarge(f"a batch takes up to {MAX_BATCH} changes. Split it.")
        for name in {it.operation.name for it in calls}:
            confinement.check_operation(caller, name)
        writes = any(it.operation.writes for it in calls)
        if any(it.operation.reads_exposure for it in calls):
            self._exposure.flush(LOCK_TIMEOUT if writes else READ_PATIENCE)
        if any(it.operation.erases for it in calls):
            self.database.finish_scrub()  # First, since an erase that is repeated finds no note and ends there.
        self.retention.before_request()
        with checked_input():
            for authorise in filter(None, {it.operation.authorise for it in calls}):
                with self.database.transaction() as db:
                    authorise(Session(db, self.vault, caller, "read"))
            prepared = [it.operation.prepare and it.operation.prepare(self.engine, **it.arguments) for it in calls]
            request = Request(self.database, self.vault, caller, calls, prepared, key, Memo(self.scan))
            results = request.write() if writes else request.read()
        if request.served:
            self._exposure.record(caller, request.served)
        if writes:
            self.engine.after_write()
            self.pruner.after_write()
            if any(it.operation.name == "configure" for it in calls):
                self.retention.look_soon()
            self.retention.after_write()
        return results

    def flush_exposure(self) -> None:
        """Write now what has been served to runs, which is otherwise written within a moment."""
        self._exposure.flush()

    def close(self) -> None:
        self._exposure.flush()
        self.engine.close()
        self.database.close()

    def _admit(self, user: str) -> None:
        """Make a user who is new to the store its owner, since whoever can open the database owns it anyway."""
        for write in (False, True):
            with self.database.transaction(write=write) as db:
                if principals.find(db, user):
                    return
                if write:
                    owner = principals.add(db, user, is_agent=False, registered=True)
                    principals.grant(db, owner, spaces.named(db, [ROOT])[0], Role.OWNER)
                    events.add(db, "member.add", owner, None, ROOT, None, None, f"{user} role=owner")


def _spool(location: Path | str) -> Path:
    """Return the folder for exposure that a store cannot take yet: beside its file, or else in the home folder."""
    if isinstance(location, Path):
        return location.parent / "exposure"
    return settings.home() / "exposure" / f"{zlib.crc32(location.encode()):08x}"


def _derive(db: Transaction) -> None:
    from wellkept.memory.upkeep.upgrade import derive  # Only an upgrade needs it, and imports cost time.

    derive(db)
