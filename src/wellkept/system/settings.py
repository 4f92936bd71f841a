"""Settings, read once at the edge: where the store is, who the user is, and which model searches."""

import getpass
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import msgspec

from wellkept.model import names
from wellkept.model.errors import Invalid, Unauthenticated
from wellkept.system.files import write_atomically
from wellkept.system.home import BRIEFS_FOLDER, LOGIN_FILE, STORE_FILE, home as home_folder

if TYPE_CHECKING:
    from wellkept.system.outbound import Network

DEFAULT_PORT = 8765
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_URL = re.compile(r"(?ia)https?://(\[[0-9a-f:.]+]|[\w-]{1,63}(\.[\w-]{1,63})*\.?)(:\d{1,5})?(/[\w./~-]*)?")


@dataclass(frozen=True, slots=True)
class Server:
    url: str
    token: str = field(repr=False)


def home() -> Path:
    """Return the folder that holds this user's store and settings."""
    return _absolute(os.environ.get("WELLKEPT_HOME") or home_folder())


def store_location(given: str | os.PathLike[str] | None = None) -> Path | str:
    """Return the SQLite file or the PostgreSQL address for `given`, a folder or an address, or else the default."""
    url = os.environ.get("WELLKEPT_DATABASE_URL") if given is None else os.fspath(given)
    if not url:
        return home() / STORE_FILE
    if url.startswith(("postgresql://", "postgres://")):
        return url
    if given is None or "://" in url:
        raise Invalid("a database's address starts with postgresql://. For SQLite, give a folder or set WELLKEPT_HOME.")
    return _absolute(url) / STORE_FILE


def server(given: str | None = None, token: str | None = None) -> Server | None:
    """Return the server that the arguments, the environment or the saved login name, or None for a database.

    Raises `Unauthenticated` if it has no token. A saved token only ever goes to the server that it is from.
    """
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
    """Return a server's address without its trailing slash, or raise `Invalid`."""
    with suppress(ValueError):
        if _URL.fullmatch(url := given.strip().rstrip("/")) and urlsplit(url).port != 0:
            return url
    raise Invalid("a server's address is like https://memory.example.com, with no name, password or query in it.")


def public_url() -> str | None:
    """Return the address at which people reach the server that this machine runs, if WELLKEPT_URL gives it."""
    return server_url(url) if (url := os.environ.get("WELLKEPT_URL")) else None


def webhook_networks() -> "list[Network]":
    """Return the networks, besides the public internet, that the operator lets webhooks reach."""
    from ipaddress import ip_network

    given = os.environ.get("WELLKEPT_WEBHOOK_NETWORKS", "").replace(",", " ").split()
    try:
        return [ip_network(it, strict=False) for it in given]
    except ValueError:
        raise Invalid("WELLKEPT_WEBHOOK_NETWORKS takes addresses or networks, as in 127.0.0.1,10.2.0.0/16.") from None


def capture_endpoint() -> dict[str, str]:
    """Return what the operator has set of the model for logged messages, by the names of `Endpoint`'s fields."""
    variables = {
        "url": "WELLKEPT_CAPTURE_URL",
        "api": "WELLKEPT_CAPTURE_API",
        "model": "WELLKEPT_CAPTURE_MODEL",
        "daily_limit": "WELLKEPT_CAPTURE_DAILY_LIMIT",
        "timeout": "WELLKEPT_CAPTURE_TIMEOUT",
    }
    return {name: value for name, it in variables.items() if (value := os.environ.get(it, "").strip())}


def saved_login() -> Server | None:
    """Return the server that `wellkept login` saved, if any."""
    file = home() / LOGIN_FILE
    try:
        saved = msgspec.json.decode(file.read_text("utf-8-sig"), type=Server)
        return Server(server_url(saved.url), saved.token)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError, Invalid):
        raise Invalid(f"{file} cannot be read. Delete it, and run `wellkept login` again.") from None


def save_login(login: Server | None) -> None:
    """Save a login or, for None, delete it. Either drops the cached briefs."""
    clear_brief_cache()
    file = home() / LOGIN_FILE
    try:
        if login:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(file, msgspec.json.encode(login), mode=0o600)
        else:
            file.unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}. Check WELLKEPT_HOME.") from None


def clear_brief_cache() -> None:
    shutil.rmtree(home() / BRIEFS_FOLDER, ignore_errors=True)


def key_file(location: Path | str) -> Path:
    """Return the file of the key that encrypts a store's secrets. It is never in the database, or in its backup."""
    if chosen := os.environ.get("WELLKEPT_SECRETS_KEY_FILE"):
        return _absolute(chosen)
    return (location.parent if isinstance(location, Path) else home()) / "secrets.key"


def model() -> str | None:
    """Return the embedding model's name or folder, or None if search is to be by keyword alone."""
    chosen = os.environ.get("WELLKEPT_EMBEDDINGS", "").strip() or DEFAULT_MODEL
    return None if chosen.lower() == "off" else chosen


def runs_folder() -> Path:
    return home() / "runs"


def user() -> str:
    """Return the name of this process's user, as a principal's name, or `owner` if it has none."""
    try:
        return names.name_from(getpass.getuser())
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return "owner"


def _absolute(name: str) -> Path:
    try:
        return Path(name).expanduser().absolute()
    except RuntimeError:
        raise Invalid(f"the ~ in {name} stands for no home folder here. Give the store's folder in full.") from None
