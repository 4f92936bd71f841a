"""Settings, read once at the edge: where the store is, who the user is, and which space they are working in."""

import getpass
import os
import re
import shutil
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from wellkept import repository
from wellkept.files import write_whole
from wellkept.model import names
from wellkept.model.errors import Invalid, Unauthenticated

STORE_FILE = "wellkept.db"
LOGIN_FILE = "login.json"
DEFAULT_PORT = 8765
MAX_CONFIG = 8 * 1024
"""The file comes with a clone, and tomllib's memory grows as the square of a dotted key's length."""
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
CONFIG = Path(".wellkept/config.toml")
MEMORY_FOLDER = Path(".wellkept/memory")

_URL = re.compile(r"(?ia)https?://(\[[0-9a-f:.]+]|[\w-]{1,63}(\.[\w-]{1,63})*\.?)(:\d{1,5})?(/[\w./~-]*)?")


@dataclass(frozen=True, slots=True)
class Project:
    """The space that a folder works in, and how to make it where it does not exist yet."""

    space: str
    review: bool = False
    folder: bool = False
    """The space is also kept as Markdown in the repository."""


NO_PROJECT = Project("home")


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    token: str = field(repr=False)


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


def server(given: str | None = None, token: str | None = None) -> Server | None:
    """The server to use instead of a database, if any. A saved token only ever goes to the server that it is from."""
    named = os.environ.get("WELLKEPT_SERVER", "").strip()
    if given is None and not named and not os.environ.get("WELLKEPT_DATABASE_URL") and (saved := saved_login()):
        url = saved.url
    elif given is None and named.lower() not in ("", "off"):
        url = server_url(named)
    elif given and given.lower().startswith(("http://", "https://")):
        url = server_url(given)
    elif token is None:
        return None
    else:
        raise Invalid("a token is for a server. Give the server's address too, as in https://memory.example.com.")
    if token is None and (given is None or named.rstrip("/") in ("", url)):
        token = os.environ.get("WELLKEPT_TOKEN") or None
    if token is None and (saved := saved_login()) and saved.url == url:
        token = saved.token
    if not (token and (token := token.strip()) and token.isascii() and token.isprintable()):
        raise Unauthenticated(f"there is no usable token for {url}. Set WELLKEPT_TOKEN, or run: wellkept login {url}")
    return Server(url, token)


def server_url(given: str) -> str:
    with suppress(ValueError):
        if _URL.fullmatch(url := given.strip().rstrip("/")) and urlsplit(url).port != 0:
            return url
    raise Invalid("a server's address is like https://memory.example.com, with no name, password or query in it.")


def public_url() -> str | None:
    """Where people reach the server that this machine runs."""
    return server_url(url) if (url := os.environ.get("WELLKEPT_URL")) else None


def saved_login() -> Server | None:
    file = home() / LOGIN_FILE
    try:
        saved = msgspec.json.decode(file.read_text("utf-8-sig"), type=Server)
        return Server(server_url(saved.url), saved.token)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError, Invalid):
        raise Invalid(f"{file} cannot be read. Delete it, and run `wellkept login` again.") from None


def save_login(login: Server | None) -> None:
    forget_briefs()
    file = home() / LOGIN_FILE
    try:
        if login:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_whole(file, msgspec.json.encode(login), mode=0o600)
        else:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}. Check WELLKEPT_HOME.") from None


def forget_briefs() -> None:
    """Drop the copies that hooks keep for when the server is down."""
    shutil.rmtree(home() / "briefs", ignore_errors=True)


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
