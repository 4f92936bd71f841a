"""Backups. One is a SQLite store whichever database it came from, so the ordinary migrations upgrade it."""

import os
import shutil
import zlib
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from wellkept.local.import_export import Progress
from wellkept.memory.upkeep.upgrade import derive
from wellkept.model.errors import Conflict, Invalid, NotFound, Unavailable
from wellkept.store.db import migrate
from wellkept.store.db.copy import copy, count
from wellkept.store.db.database import Table, Transaction
from wellkept.store.db.sqlite import SQLite
from wellkept.system import settings
from wellkept.system.home import STORE_FILE

_APPLICATION_ID = int.from_bytes(b"WKbk")
"""In a file's header, says that the header also holds a checksum of the rest."""
_HEADER_SIZE = 100


@dataclass(frozen=True, slots=True)
class Copied:
    """What a backup or a recovery copied. `notes`, `revisions` and `secrets` are counts."""

    file: str
    store: str
    notes: int
    revisions: int
    secrets: int
    key_file: str
    notice: str


def back_up(location: Path | str, file: Path, *, force: bool = False, progress: Progress | None = None) -> Copied:
    """Write a snapshot of the store to a file. The store is only read, even if it is of an older format."""
    file = Path(os.path.realpath(file))
    _check_destination(location, file, force)
    with closing(migrate.connect(location)) as database:
        advice = "Check WELLKEPT_HOME and WELLKEPT_DATABASE_URL."
        absent = NotFound(f"there is no store at {database.location} yet. {advice}")
        if isinstance(location, Path) and not location.exists():
            raise absent
        with database.transaction() as source:
            if not (version := migrate.format_of(source, len(migrate.scripts()))):
                raise absent
            with _temporary_folder_beside(file) as folder, closing(SQLite(Path(folder, file.name))) as draft:
                migrate.migrate(draft, migrate.scripts()[:version])
                # A write-ahead log would take as much room again, and would be a second file.
                draft.pragma("journal_mode = DELETE")
                tables = draft.tables()
                with draft.transaction(write=True) as target:
                    copy(source, target, tables, progress)
                draft.pragma(f"application_id = {_APPLICATION_ID}")
                draft.pragma(f"user_version = {_checksum(draft.path)}")
                result = _describe(source, location, file)
                _check_destination(location, file, force)
                _replace_durably(draft.path, file)
    return result


def recover(location: Path | str, file: Path, *, progress: Progress | None = None) -> Copied:
    """Fill an empty store from a backup, in one transaction. An older backup is upgraded in a temporary copy.

    A store that has spaces, notes or secrets is a `Conflict`. A file that is no backup is `Invalid`.
    """
    file = Path(os.path.realpath(file))
    if not file.is_file():
        raise NotFound(f"there is no file at {file}. Give one that `wellkept backup` wrote.")
    if _in_use(file):
        raise Invalid(f"{file} is a store in use, not a backup. Run `wellkept backup` on that store first.")
    with file.open("rb") as opened:  # Before a file of any size is copied.
        if opened.read(16) != b"SQLite format 3\0":
            raise _unusable(file)
    with TemporaryDirectory(prefix="wellkept-") as folder, closing(SQLite(Path(folder, "backup.db"))) as backup:
        shutil.copyfile(file, backup.path)
        tables = _check_and_upgrade(backup, file)
        with (
            closing(migrate.open_database(location)) as database,
            backup.transaction() as source,
            database.transaction(write=True) as target,
        ):
            # The root space comes with every store.
            if count(target, "spaces") > 1 or count(target, "notes") or count(target, "secrets"):
                raise Conflict(
                    f"the store at {database.location} already has spaces, notes or secrets, so nothing was changed. "
                    "Set WELLKEPT_HOME to a new folder, or WELLKEPT_DATABASE_URL to an empty database."
                )
            copy(source, target, tables, progress)
            return _describe(target, location, file)


def _check_destination(location: Path | str, file: Path, force: bool) -> None:
    """Raise unless a backup may be written to `file`. Even `force` never replaces a store's own files."""
    stores = [it for it in (location, settings.home() / STORE_FILE) if isinstance(it, Path)]
    live = [f"{os.path.realpath(store)}{end}" for store in stores for end in ("", "-wal", "-shm", "-journal")]
    for kept in map(Path, [*live, os.path.realpath(settings.key_file(location))]):
        if file == kept or _in_use(file) or (file.exists() and kept.exists() and file.samefile(kept)):
            raise Invalid(f"{file} is part of a store, and a backup never replaces that. Choose another name.")
    if file.exists() and not file.is_file():
        raise Invalid(f"{file} is not a regular file. Give a file's name, such as wellkept.backup.")
    if file.exists() and not force:
        raise Conflict(f"{file} exists already. Choose another name, or add --force to replace it.")


def _in_use(file: Path) -> bool:
    return Path(f"{file}-wal").exists()


def _temporary_folder_beside(file: Path) -> TemporaryDirectory[str]:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        return TemporaryDirectory(prefix=".wellkept-", dir=file.parent)
    except OSError as error:
        raise Unavailable(f"{file} cannot be written: {error.strerror}. Choose another folder.") from None


def _replace_durably(draft: Path, file: Path) -> None:
    draft.replace(file)
    with suppress(OSError):  # Not every system can flush a folder.
        folder = os.open(file.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _unusable(file: Path) -> Invalid:
    return Invalid(f"{file} is damaged, or is not a Wellkept backup. Nothing was changed. Try another backup.")


def _check_and_upgrade(backup: SQLite, file: Path) -> list[Table]:
    """Check that a copy of `file` is an intact backup, migrate it to today's format, and return its tables."""
    unusable = _unusable(file)
    try:
        with backup.transaction() as db:
            version = db.value("SELECT version FROM wellkept_format")
        if not isinstance(version, int) or version < 1:
            raise unusable
        if version > len(migrate.scripts()):
            raise Invalid(f"{file} has format {version}, from a newer Wellkept. Nothing was changed. Upgrade Wellkept.")
        # A store's own file, such as the copy that a migration leaves, has no checksum.
        if backup.pragma("application_id") and backup.pragma("user_version") != _checksum(backup.path):
            raise unusable
        if backup.pragma("quick_check") != "ok" or backup.pragma("foreign_key_check"):
            raise unusable
    except (Unavailable, UnicodeDecodeError):
        raise unusable from None
    migrate.migrate(backup, migrate.scripts(), derive)
    with closing(SQLite(backup.path.with_name("empty.db"))) as empty:
        migrate.migrate(empty, migrate.scripts())
        if (tables := empty.tables()) != backup.tables():
            raise unusable
    return tables


def _checksum(file: Path) -> int:
    """Return a file's CRC past its header, signed to fit there. SQLite's own checks miss a changed byte in a value."""
    checksum = 0
    with file.open("rb") as opened:
        opened.seek(_HEADER_SIZE)
        while block := opened.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum - (1 << 31)


def _describe(db: Transaction, location: Path | str, file: Path) -> Copied:
    key = settings.key_file(location)
    notes, revisions, secrets = (count(db, table) for table in ("notes", "revisions", "secrets"))
    notice = f"The secrets key is not in a backup and must be kept as well. This store looks for it at {key}."
    return Copied(str(file), db.database.location, notes, revisions, secrets, str(key), notice)
