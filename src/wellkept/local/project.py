"""Which space a folder works in: the one that its settings file names, or else one for its repository."""

import hashlib
import os
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from wellkept.model import names
from wellkept.model.errors import Invalid, Unavailable
from wellkept.system import git, roots
from wellkept.system.files import create_once

MAX_CONFIG = 8 * 1024
"""The file comes with a clone, and tomllib's memory grows as the square of a dotted key's length."""
CONFIG = Path(roots.CONFIG)
MEMORY_FOLDER = Path(".wellkept/memory")

_REMOTE = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]+@)?([^/:]{2,}):(?!//))(.+)", re.IGNORECASE)
_ID_FILE = "wellkept-space"
_DEEPEST_CLONE = 8


@dataclass(frozen=True, slots=True)
class Project:
    """The space that a folder works in, and how to make it where it does not exist yet."""

    space: str
    review: bool = False
    folder: bool = False
    """The space is also kept as Markdown in the repository."""


NO_PROJECT = Project("home")


def for_folder(folder: Path) -> Project:
    """Return the project that WELLKEPT_SPACE names, or else the folder's settings file, or else its repository."""
    if chosen := os.environ.get("WELLKEPT_SPACE"):
        return Project(_space_in("WELLKEPT_SPACE", chosen))
    if place := _configured(folder):
        return read_config(place)
    root = roots.nearest(folder, ".git")
    return Project(identity(Path(root))) if root else NO_PROJECT


def with_memory_folder(folder: Path) -> tuple[Path | None, Project]:
    """The root and the settings of a project that keeps its memory as Markdown."""
    with suppress(Invalid):  # Damaged settings are reported when the space is taken from them.
        if (place := _configured(folder)) and (found := read_config(place)).folder:
            return place, found
    return None, NO_PROJECT


def write_config(root: Path, project: Project) -> Path:
    file = root / CONFIG
    review = "review = true  # for a store that does not have the space yet\n" * project.review
    folder = f"folder = true  # the notes are also kept in {MEMORY_FOLDER.as_posix()}\n" * project.folder
    try:
        file.parent.mkdir(exist_ok=True)
        file.write_text(
            f'# Ties this folder to a Wellkept space. Safe to commit.\nspace = "{project.space}"\n{review}{folder}',
            "utf-8",
        )
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}. Check the folder's permissions.") from None
    return file


def _configured(folder: Path) -> Path | None:
    """The nearest folder with a settings file, within the repository."""
    nearest = roots.nearest(folder, roots.CONFIG, ".git")
    return Path(nearest) if nearest and (nearest / CONFIG).is_file() else None


def read_config(root: Path) -> Project:
    file = root / CONFIG
    try:
        if file.stat().st_size > MAX_CONFIG:
            raise ValueError(f"it is over {MAX_CONFIG} bytes")
        config = {key.lower(): value for key, value in tomllib.loads(file.read_text("utf-8-sig")).items()}
    except UnicodeDecodeError:
        raise Invalid(f"{file} is not UTF-8 text; it may be UTF-16. Save it as UTF-8.") from None
    except (OSError, ValueError, RecursionError) as error:
        raise Invalid(f"{file} cannot be read: {error}. Correct it, or delete it and run `wellkept init`.") from None
    space, switches = config.get("space"), {key: config.get(key, False) for key in ("review", "folder")}
    # The file comes with a clone, so it may not point at anyone's own space.
    if not isinstance(space, str) or "@" in space or space == names.ROOT:
        raise Invalid(f'{file} must name a shared space, as in space = "shop". Correct it.')
    if wrong := [key for key, value in switches.items() if not isinstance(value, bool)]:
        raise Invalid(f"in {file}, {wrong[0]} must be true or false, without quotes. Correct it.")
    return Project(_space_in(file, space), **switches)


def _space_in(source: object, name: str) -> str:
    try:
        return names.space_name(name)
    except Invalid as error:
        raise Invalid(f"in {source}, {error}") from None


def identity(root: Path, depth: int = 0) -> str:
    """The name of the repository's space: its normalised remote or, with none, a name kept in git's own directory."""
    lines = git.run(root, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = dict(line.split(" ", 1) for line in lines if " " in line)
    remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    if found := _REMOTE.fullmatch(re.split("[?#]", remote)[0]):  # A query may hold a token.
        return _space_for(found[1] or found[2], found[3])
    if not (common := git.run(root, "rev-parse", "--git-common-dir").removesuffix("\n")):
        raise Unavailable(f"git cannot read {root}. Mend that, or name a space with --space or WELLKEPT_SPACE.")
    file = (root / common / _ID_FILE).resolve()
    if not file.exists():
        source = root / remote.removeprefix("file://")
        cloned = remote and depth < _DEEPEST_CLONE and ((source / ".git").exists() or (source / "HEAD").exists())
        folder = file.parent.parent if file.parent.name == ".git" else file.parent
        _keep(file, identity(source, depth + 1) if cloned else f"{names.name_from(folder.stem)[:48]}-{uuid4().hex[:8]}")
    return names.space_name(file.read_text("utf-8", "replace").strip())


def _space_for(host: str, path: str) -> str:
    parts = [host.lower(), *filter(None, path.lower().rstrip("/").removesuffix(".git").split("/"))]
    name = "/".join(map(names.name_from, parts))
    if name == "/".join(parts) and len(name) <= names.MAX_SPACE_NAME:
        return name
    # Two remotes that differ only in what a name cannot hold must still differ.
    return f"{name.rpartition('/')[2][:48]}-{hashlib.sha256('/'.join(parts).encode()).hexdigest()[:8]}"


def _keep(file: Path, name: str) -> None:
    try:
        create_once(file, f"{name}\n".encode())
    except OSError as error:
        raise Unavailable(f"{file} cannot be written: {error.strerror}. Name a space with --space.") from None
