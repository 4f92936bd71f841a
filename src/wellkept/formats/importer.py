"""What every format of an import shares. The source is never changed, and a link in it is never followed."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from wellkept.formats import dates, markdown
from wellkept.formats.export import MANIFEST, PENDING
from wellkept.model import paths
from wellkept.model.content import KINDS, Draft
from wellkept.model.errors import Conflict, Invalid, TooLarge, WellkeptError
from wellkept.system import roots

MAX_FILES = 100_000
MAX_DEPTH = 100

_Place = tuple[str | None, str | None, str]
"""A note's user, agent and path."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A file or a record to import, which `load` reads. One with `many_topics` is worth splitting at any size."""

    source: str
    file: Path
    load: Callable[[], list[Draft]]
    many_topics: bool = False
    skipped: str = ""
    """Why it is not to be loaded."""
    personal: bool = False
    """It comes from the export of someone's own space."""
    of_user: bool = False
    """That someone is an application's user."""
    remark: Callable[[Draft], str] = lambda _: ""
    """What the report should say of how one of its notes was read."""


@dataclass(frozen=True, slots=True)
class Item:
    """One note of a source, or the reason why it is not one. `done` counts the entries up to its own."""

    source: str
    note: Draft | WellkeptError
    done: int
    remark: str = ""


@dataclass(frozen=True, slots=True)
class Source:
    """What to import: a `part` of a format's `root` folder, which decides the notes' paths. The user named `asked`."""

    root: Path
    part: Path
    asked: Path

    def name(self, file: Path) -> str:
        """Return a file's path from the root."""
        return file.name if file == self.root else file.relative_to(self.root).as_posix()

    def files(self, wanted: Callable[[str], bool] = markdown.is_markdown) -> list[Path]:
        """Return the `wanted` files, in natural order with proposals last, but none hidden or in `node_modules`.

        Linked and unreadable folders are listed for `read` to refuse. A `part` that is one file is always listed.
        """
        if not self.part.is_dir() or (self.part.is_symlink() and self.part != self.asked):
            return [self.part]
        found = []
        for folder, folders, files in os.walk(self.part):
            folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
            below = [Path(folder, name) for name in folders]
            if len(Path(folder).parts) - len(self.part.parts) >= MAX_DEPTH and below:
                raise TooLarge(f"{self.part} nests folders over {MAX_DEPTH} levels deep. Flatten it.")
            found += [it for it in below if it.is_symlink() or not os.access(it, os.R_OK)]
            shown = [Path(folder, name) for name in files if not name.startswith(".") and not name.endswith("~")]
            found += [it for it in shown if wanted(self.name(it))]
            if len(found) > MAX_FILES:
                raise TooLarge(f"{self.part} holds over {MAX_FILES} notes. Import its folders one at a time.")
        proposals = f"{self.root / PENDING}{os.sep}"
        return sorted(found, key=lambda it: (str(it).startswith(proposals), re.sub(r"\d+", _padded, str(it))))

    def read(self, file: Path) -> bytes:
        if not file.is_file() or (file.is_symlink() and file != self.asked):
            raise Invalid("it is a link, or not a readable file. Copy what it stands for into the folder.")
        with file.open("rb") as opened:
            return markdown.read_bytes(opened)

    def entry(self, file: Path, load: Callable[[Path], list[Draft]], many_topics: bool = False) -> Entry:
        """Return the entry that reads a file with `load`, under the name that the user knows it by."""
        inside = file != self.asked and file.is_relative_to(self.asked)
        shown = file.relative_to(self.asked).as_posix() if inside else file.name
        return Entry(shown, file, partial(load, file), many_topics)

    def skip(self, file: Path, reason: str) -> Entry:
        return replace(self.entry(file, lambda _: []), skipped=reason)


def items(entries: Iterable[Entry], divide: Callable[[Draft, bool], list[Draft]] | None = None) -> Iterator[Item]:
    """Yield each entry's notes or errors, such as a repeated path. `divide` is given each draft and `many_topics`."""
    taken: dict[_Place, str] = {}
    for done, entry in enumerate(entries, 1):
        try:
            dated = [dates.dated(it) for it in entry.load()]
            drafts, remark = [draft for draft, _ in dated], next((it for _, it in dated if it), "")
            if divide:
                drafts = [part for draft in drafts for part in divide(draft, entry.many_topics)]
        except WellkeptError as error:
            yield Item(entry.source, error, done)
        except (OSError, UnicodeError) as error:
            yield Item(entry.source, Invalid(f"it cannot be read: {error}. Check its name and its permissions."), done)
        else:
            for number, draft in enumerate(drafts, 1):
                source = f"{entry.source}, part {number}" if len(drafts) > 1 else entry.source
                remarks = [remark, entry.remark(draft)]
                yield Item(source, _claimed(draft, source, taken), done, "; ".join(filter(None, remarks)))


def _claimed(draft: Draft, source: str, taken: dict[_Place, str]) -> Draft | WellkeptError:
    """Return the draft, or the error if its path is invalid or `taken`. A proposal may share a path; others take it."""
    try:
        place = (draft.user, draft.agent, paths.fold(paths.normalise(draft.path)))
    except WellkeptError as error:
        return error
    except UnicodeError:
        return Invalid("its name holds bytes that are not text. Rename it.")
    if draft.propose:
        return draft
    if place in taken:
        return Conflict(f"{taken[place]} is imported to the same path. Rename one, or give it another slug.")
    taken[place] = source
    return draft


def defaults_for(file: Path) -> Draft:
    """Return the defaults that a single file gets from its name or, inside an export, from its path there."""
    file = file.absolute()
    return defaults_at(file.relative_to(roots.nearest(file.parent, MANIFEST) or file.parent).as_posix())


def defaults_at(source: str) -> Draft:
    """Return the defaults that a path implies, in an export's layout or as `knowledge/<scope>/<kind>/<slug>.md`."""
    parts = source.split("/")
    if propose := parts[0] == PENDING and len(parts) > 2:
        parts = parts[2:]
    agent = parts.pop(0)[1:] if parts[0].startswith("@") and len(parts) > 2 and parts[1] in paths.SECTIONS else None
    match parts:
        case ["knowledge", scope, kind, name] | [scope, kind, name] if (
            scope in (markdown.SHARED, markdown.PERSONA) and kind in KINDS
        ):
            return Draft(f"knowledge/{name}", b"", kind=kind, agent="" if scope == markdown.PERSONA else None)
    return Draft("/".join(parts), b"", agent=agent, propose=propose)


def note_path(name: str) -> str:
    """Return a source's relative path as part of a note's, with what a path cannot hold escaped or taken off."""
    return "/".join(filter(None, (paths.escape(it, keep="%").strip(". ") for it in name.split("/"))))


def _padded(number: re.Match[str]) -> str:
    return number[0].zfill(20)
