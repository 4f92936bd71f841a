"""Which space a folder works in: the one that its settings file names, or else one for its repository."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from wellkept.model import names
from wellkept.model.errors import Invalid, Unavailable
from wellkept.system import git, roots
from wellkept.system.files import create_once

MAX_CONFIG = 8 * 1024
"""Bytes of a settings file. It comes with a clone, and tomllib's memory grows as the square of a key's length."""
CONFIG = Path(roots.CONFIG)
MEMORY_FOLDER = Path(".wellkept/memory")

_REMOTE = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/|(?:[^/@]+@)?([^/:]{2,}):(?!//))(.+)", re.IGNORECASE)
_ID_FILE = "wellkept-space"
_MAX_CLONE_DEPTH = 8


@dataclass(frozen=True, slots=True)
class Project:
    """The space that a folder works in, and how to make it where it does not exist yet."""

    space: str
    review: bool = False
    folder: bool = False
    """The space is also kept as Markdown in the repository."""
    beside: tuple[str, ...] = ()
    """In a submodule, the spaces of the other repositories around the folder, whose notes are in view too."""
    unsaved: tuple[Path, ...] = field(default=(), compare=False)
    """The files in git's directories that do not hold the space's name yet."""
    git_directory: Path | None = field(default=None, compare=False)
    """That of the repository, if the space is named after it and so changes with its remote."""


NO_PROJECT = Project("home")


def for_folder(
    folder: Path, environment: Mapping[str, str] = os.environ, *, save: bool = True, alone: bool = False
) -> Project:
    """Return the project of WELLKEPT_SPACE, or else the settings file, or else the repository, or else `NO_PROJECT`.

    A submodule with no settings file is part of the repository that holds it, unless it is taken `alone`. With `save`,
    the name of a repository that has no network remote is kept in git's directory, so that it survives a move.
    """
    if chosen := environment.get("WELLKEPT_SPACE"):
        return Project(_checked_space_name("WELLKEPT_SPACE", chosen))
    is_root = alone and (folder / ".git").exists()
    found = _own(folder if is_root else _config_root(folder) or Path(roots.project_root(folder)))
    for file in found.unsaved if save else ():
        try:
            create_once(file, f"{found.space}\n".encode())
        except OSError as error:
            raise Unavailable(f"{file} cannot be written: {error.strerror}. Name a space with --space.") from None
    return replace(found, beside=tuple(it for it in _nested_roots(folder) if it != found.space))


def root_for(folder: Path, space: str | None) -> Path:
    """Return the folder that a space's refs start from. For a submodule's own space, that is the submodule."""
    return _nested_roots(folder).get(space or "") or Path(roots.project_root(folder))


def with_memory_folder(folder: Path) -> tuple[Path | None, Project]:
    """Return the root and the project around a folder if it keeps a memory folder, or else (None, NO_PROJECT)."""
    with suppress(Invalid):  # Damaged settings are reported when the space is taken from them.
        if (root := _config_root(folder)) and (found := read_config(root)).folder:
            return root, found
    return None, NO_PROJECT


def read_config(root: Path) -> Project:
    """Return the project that the settings file under `root` describes, or raise `Invalid`."""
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
    if not isinstance(space, str) or "@" in space or "~" in space or space == names.ROOT:
        raise Invalid(f'{file} must name a shared space, as in space = "shop". Correct it.')
    if wrong := [key for key, value in switches.items() if not isinstance(value, bool)]:
        raise Invalid(f"in {file}, {wrong[0]} must be true or false, without quotes. Correct it.")
    return Project(_checked_space_name(file, space), **switches)


def write_config(root: Path, project: Project) -> Path:
    file = root / CONFIG
    text = f'# Ties this folder to a Wellkept space. Safe to commit.\nspace = "{project.space}"\n'
    if project.review:
        text += "review = true  # for a store that does not have the space yet\n"
    if project.folder:
        text += f"folder = true  # the notes are also kept in {MEMORY_FOLDER.as_posix()}\n"
    try:
        file.parent.mkdir(exist_ok=True)
        file.write_text(text, "utf-8")
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}. Check the folder's permissions.") from None
    return file


def _own(root: Path) -> Project:
    """Return the project that a root's own settings file or repository names, even if that is a submodule."""
    if (root / CONFIG).is_file():
        return read_config(root)
    if not (root / ".git").exists():
        return NO_PROJECT
    found = for_repository(root)
    with suppress(OSError, ValueError):
        return replace(found, git_directory=git.common_directory(root).resolve())
    return found


def _config_root(folder: Path) -> Path | None:
    """Return the nearest folder with a settings file, looking no higher than the outermost of its repositories."""
    around, nearest = roots.repositories(folder), roots.nearest(folder, roots.CONFIG)
    if nearest is None or not (nearest / CONFIG).is_file():
        return None
    return Path(nearest) if not around or Path(nearest).is_relative_to(around[-1]) else None


def _nested_roots(folder: Path) -> dict[str, Path]:
    """Return by their own spaces the repositories around a folder if it is in a submodule, or else none."""
    found = {}
    for root in map(Path, around if len(around := roots.repositories(folder)) > 1 else ()):
        with suppress(Invalid, Unavailable):  # A command that works in that repository's space reports it.
            found[_own(root).space] = root
    return found


def _checked_space_name(source: object, name: str) -> str:
    try:
        return names.space_name(name)
    except Invalid as error:
        raise Invalid(f"in {source}, {error}") from None


def for_repository(root: Path, depth: int = 0) -> Project:
    """Return the project named by a repository's remote, or else by the file in git's directory, or else anew."""
    remotes = _remotes(root)
    remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    if name := _remote_space(remote):
        return Project(name)
    if not (common := git.configured(root, "rev-parse", "--git-common-dir").removesuffix("\n")):
        raise Unavailable(f"git cannot read {root}. Mend that, or name a space with --space or WELLKEPT_SPACE.")
    file = (root / common / _ID_FILE).resolve()
    if file.exists():
        return Project(names.space_name(file.read_text("utf-8", "replace").strip()))
    source = root / remote.removeprefix("file://")
    if remote and depth < _MAX_CLONE_DEPTH and ((source / ".git").exists() or (source / "HEAD").exists()):
        origin = for_repository(source, depth + 1)  # A clone of a local repository shares its space.
        return replace(origin, unsaved=(*origin.unsaved, file))
    return Project(_new_name(file.parent), unsaved=(file,))


def remote_spaces(root: Path) -> list[str]:
    """Return the space that each of a repository's network remotes would give it."""
    return list(filter(None, map(_remote_space, _remotes(root).values())))


def saved_name(git_directory: Path) -> str | None:
    """Return the name that a repository was given while it had no network remote, or None."""
    with suppress(OSError):
        return (git_directory / _ID_FILE).read_text("utf-8", "replace").strip()
    return None


def _remotes(root: Path) -> dict[str, str]:
    lines = git.configured(root, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    return dict(line.split(" ", 1) for line in lines if " " in line)


def _new_name(directory: Path) -> str:
    """Return a name for the repository with this git directory, on which processes agree before any has saved it."""
    folder = directory.parent if directory.name == ".git" else directory
    # `git init` writes the description, so its time tells this repository from an earlier one in the same place.
    made = description.stat().st_mtime_ns if (description := directory / "description").exists() else 0
    identity = os.fsencode(f"{directory}\0{directory.stat().st_ino}\0{made}")
    return f"{names.name_from(folder.stem)[:48]}-{hashlib.sha256(identity).hexdigest()[:8]}"


def _remote_space(remote: str) -> str | None:
    """Return the space for a remote's address, or None unless that is on a network."""
    if not (found := _REMOTE.fullmatch(re.split("[?#]", remote)[0])):  # A query may hold a token.
        return None
    host, path = found[1] or found[2], found[3]
    parts = [host.lower(), *filter(None, path.lower().rstrip("/").removesuffix(".git").split("/"))]
    name = "/".join(map(names.name_from, parts))
    if name == "/".join(parts) and len(name) <= names.MAX_SPACE_NAME:
        return name
    # Two remotes that differ only in what a name cannot hold must still differ.
    return f"{name.rpartition('/')[2][:48]}-{hashlib.sha256('/'.join(parts).encode()).hexdigest()[:8]}"
