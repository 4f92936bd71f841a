"""Settings, read once at the edge: where the store is, who the user is, and which space they are working in."""

import getpass
import os
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wellkept import repository
from wellkept.model import names
from wellkept.model.errors import Invalid

STORE_FILE = "wellkept.db"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
CONFIG = Path(".wellkept/config.toml")
MEMORY_FOLDER = Path(".wellkept/memory")


@dataclass(frozen=True, slots=True)
class Project:
    """The space that a folder works in, and how to make it where it does not exist yet."""

    space: str
    review: bool = False
    folder: bool = False
    """The space is also kept as Markdown in the repository."""


NO_PROJECT = Project("home")


def home() -> Path:
    if chosen := os.environ.get("WELLKEPT_HOME"):
        return _folder(chosen)
    import platformdirs

    return platformdirs.user_data_path("wellkept", appauthor=False)


def store_location(given: str | os.PathLike[str] | None = None) -> Path | str:
    """A SQLite file, or a PostgreSQL address."""
    url = os.environ.get("WELLKEPT_DATABASE_URL") if given is None else os.fspath(given)
    if not url:
        return home() / STORE_FILE
    if url.startswith(("postgresql://", "postgres://")):
        return url
    if given is None or "://" in url:
        raise Invalid("a database's address starts with postgresql://. For SQLite, give a folder or set WELLKEPT_HOME.")
    return _folder(url) / STORE_FILE


def key_file(location: Path | str) -> Path:
    """The key that secrets are encrypted with. It is never in the database, so it is backed up on its own."""
    if chosen := os.environ.get("WELLKEPT_SECRETS_KEY_FILE"):
        return _folder(chosen)
    return (location.parent if isinstance(location, Path) else home()) / "secrets.key"


def model() -> str | None:
    """The embedding model's name or folder, unless search is to be by keyword alone."""
    chosen = os.environ.get("WELLKEPT_EMBEDDINGS", "").strip() or DEFAULT_MODEL
    return None if chosen.lower() == "off" else chosen


def runs_folder() -> Path:
    return home() / "runs"


def user() -> str:
    try:
        return names.name_from(getpass.getuser())
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return "owner"


def project(folder: Path) -> Project:
    if chosen := os.environ.get("WELLKEPT_SPACE"):
        return Project(_space_in("WELLKEPT_SPACE", chosen))
    if place := _configured(folder):
        return read_config(place)
    root = repository.root(folder)
    return Project(repository.identity(root)) if root else NO_PROJECT


def folder_project(folder: Path) -> tuple[Path | None, Project]:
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
    nearest = next((it for it in [folder, *folder.parents] if (it / CONFIG).is_file() or (it / ".git").exists()), None)
    return nearest if nearest and (nearest / CONFIG).is_file() else None


def _folder(name: str) -> Path:
    try:
        return Path(name).expanduser().absolute()
    except RuntimeError:
        raise Invalid(f"the ~ in {name} stands for no home folder here. Give the store's folder in full.") from None


def read_config(root: Path) -> Project:
    file = root / CONFIG
    try:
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
