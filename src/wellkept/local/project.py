"""Which space a folder works in: the one that its settings file names, or else one for its repository."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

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


NO_PROJECT = Project("home")


def for_folder(folder: Path, environment: Mapping[str, str] = os.environ) -> Project:
    """Return the project of WELLKEPT_SPACE, or else the settings file, or else the repository, or else `NO_PROJECT`.

    For a repository with no network remote, the first call makes a name and saves it in git's directory.
    """
    if chosen := environment.get("WELLKEPT_SPACE"):
        return Project(_checked_space_name("WELLKEPT_SPACE", chosen))
    if root := _config_root(folder):
        return read_config(root)
    repository = roots.nearest(folder, ".git")
    return Project(_repository_space(Path(repository))) if repository else NO_PROJECT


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
    if not isinstance(space, str) or "@" in space or space == names.ROOT:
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


def _config_root(folder: Path) -> Path | None:
    """Return the nearest folder with a settings file, looking no higher than the repository's root."""
    nearest = roots.nearest(folder, roots.CONFIG, ".git")
    return Path(nearest) if nearest and (nearest / CONFIG).is_file() else None


def _checked_space_name(source: object, name: str) -> str:
    try:
        return names.space_name(name)
    except Invalid as error:
        raise Invalid(f"in {source}, {error}") from None


def _repository_space(root: Path, depth: int = 0) -> str:
    """Return a repository's space: its normalised remote, or else a name made once and kept in git's directory."""
    lines = git.configured(root, "config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = dict(line.split(" ", 1) for line in lines if " " in line)
    remote = remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
    if found := _REMOTE.fullmatch(re.split("[?#]", remote)[0]):  # A query may hold a token.
        return _remote_space(found[1] or found[2], found[3])
    if not (common := git.configured(root, "rev-parse", "--git-common-dir").removesuffix("\n")):
        raise Unavailable(f"git cannot read {root}. Mend that, or name a space with --space or WELLKEPT_SPACE.")
    file = (root / common / _ID_FILE).resolve()
    if not file.exists():
        source = root / remote.removeprefix("file://")
        if remote and depth < _MAX_CLONE_DEPTH and ((source / ".git").exists() or (source / "HEAD").exists()):
            name = _repository_space(source, depth + 1)  # A clone of a local repository shares its space.
        else:
            folder = file.parent.parent if file.parent.name == ".git" else file.parent
            name = f"{names.name_from(folder.stem)[:48]}-{uuid4().hex[:8]}"
        try:
            create_once(file, f"{name}\n".encode())
        except OSError as error:
            raise Unavailable(f"{file} cannot be written: {error.strerror}. Name a space with --space.") from None
    return names.space_name(file.read_text("utf-8", "replace").strip())


def _remote_space(host: str, path: str) -> str:
    parts = [host.lower(), *filter(None, path.lower().rstrip("/").removesuffix(".git").split("/"))]
    name = "/".join(map(names.name_from, parts))
    if name == "/".join(parts) and len(name) <= names.MAX_SPACE_NAME:
        return name
    # Two remotes that differ only in what a name cannot hold must still differ.
    return f"{name.rpartition('/')[2][:48]}-{hashlib.sha256('/'.join(parts).encode()).hexdigest()[:8]}"
