"""Other programs' settings files, changed together or not at all, and otherwise left as they were."""

import os
import shutil
import tomllib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from wellkept.clients import jsontext, tomltext
from wellkept.model.errors import Invalid

Data = dict[str, Any]
_BOM = "\ufeff"


@dataclass(frozen=True, slots=True)
class Format:
    """How to parse a kind of file, and how to patch its text so that it holds new data."""

    name: str
    parse: Callable[[str], Any]
    patch: Callable[[str, Data], str]


JSON = Format("JSON", jsontext.parse, jsontext.patch)
JSON_WITH_COMMENTS = Format("JSON", jsontext.parse_with_comments, jsontext.patch)
TOML = Format("TOML", tomllib.loads, tomltext.patch)
TEXT = Format("text", lambda text: {"text": text} if text else {}, lambda _, data: data.get("text", ""))


@dataclass(frozen=True, slots=True)
class Change:
    path: str
    change: Literal["created", "updated", "removed"]


class File:
    """One file's settings, edited in memory until `save`. A missing file is empty, and a bad one raises `Invalid`."""

    def __init__(self, path: Path, format: Format, *, private: bool = False) -> None:
        self.path, self._format, self._private = path, format, private
        try:
            found = path.read_bytes().decode()
        except FileNotFoundError:
            found = ""
        except UnicodeDecodeError:
            raise self.error("is not UTF-8 text") from None
        except OSError as error:
            raise self.error(f"cannot be read: {error.strerror}") from None
        self._bom = _BOM if found.startswith(_BOM) else ""
        self._newline = "\r\n" if 0 < found.count("\r\n") == found.count("\n") else "\n"
        self._text = found.removeprefix(_BOM).replace(self._newline, "\n")
        try:
            self.data: Data = format.parse(self._text)
        except (ValueError, RecursionError) as error:
            raise self.error(f"is not valid {format.name}: {error}") from None
        if not isinstance(self.data, dict):
            raise self.error("does not hold an object")

    def table(self, *keys: str) -> Data:
        """Return the object under these keys. A missing one is empty, and no part of the file until it is `put`."""
        found = self.data
        for key in keys:
            if not isinstance(found := found.get(key, {}), dict):
                raise self.error(f"has something other than an object under {key}")
        return found

    def array(self, *keys: str) -> list[Any]:
        """Return the list under these keys, as `table` does an object."""
        if not isinstance(found := self.table(*keys[:-1]).get(keys[-1], []), list):
            raise self.error(f"has something other than a list under {keys[-1]}")
        return found

    def put(self, *keys: str, value: Any) -> None:
        """Set a value, or remove it if it is empty, along with the objects that this leaves empty."""
        *above, key = keys
        parent = self.table(*above)
        if value:
            parent[key] = value
        elif parent.pop(key, None) is None:
            return
        if above:
            self.put(*above, value=parent)

    @property
    def changed(self) -> bool:
        return bool(self.data != self._format.parse(self._text))

    def error(self, problem: str) -> Invalid:
        return Invalid(f"{self.path} {problem}. Nothing was changed. Correct that, and try again.")

    def stage(self, cleanup: ExitStack) -> Callable[[], Change]:
        """Do all that can fail, and return the function that then replaces the file, or deletes it if it is empty."""
        target = self.path.resolve()
        try:
            text = self._format.patch(self._text, self.data)
            if not os.access(next(it for it in [target, *target.parents] if it.exists()), os.W_OK):
                raise self.error("is read-only")
            if not text and not self.path.is_symlink():
                return self._remove
            cleanup.callback(_remove_empty, [it for it in target.parents if not it.exists()])
            draft = target.with_name(f".{target.name}.{uuid4().hex}")
            cleanup.callback(draft.unlink, missing_ok=True)
            empty = "{}\n" if self._format.name == "JSON" else ""
            self._write(draft, text or empty, like=target)
        except ValueError as error:
            raise self.error(f"cannot be edited: {error}") from None
        except OSError as error:
            raise self.error(f"cannot be written: {error.strerror}") from None

        def replace() -> Change:
            change = Change(str(self.path), "updated" if target.exists() else "created")
            draft.replace(target)
            return change

        return replace

    def _write(self, draft: Path, text: str, like: Path) -> None:
        """Write the draft, with the owner and mode of `like` if that exists."""
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600 if self._private or like.exists() else 0o666)
        draft.write_text(self._bom + text, "utf-8", newline=self._newline)
        if like.exists():
            with suppress(AttributeError, PermissionError):  # Only root can, and only root needs to.
                os.chown(draft, like.stat().st_uid, like.stat().st_gid)
            shutil.copymode(like, draft)

    def _remove(self) -> Change:
        self.path.unlink()
        return Change(str(self.path), "removed")


def peek(path: Path, format: Format, *keys: str) -> Data:
    """Return the object under these keys in a file, or an empty one if either is missing or cannot be read."""
    try:
        return File(path, format).table(*keys)
    except Invalid:
        return {}


def save(files: list[File], within: Path) -> list[Change]:
    """Write the files that changed, and list them. An emptied one is deleted, with emptied folders inside `within`."""
    with ExitStack() as cleanup:
        staged = [file.stage(cleanup) for file in files if file.changed]
        changes = [commit() for commit in staged]
    for change in changes:
        _remove_empty([it for it in Path(change.path).parents if within in it.parents])
    return changes


def _remove_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
