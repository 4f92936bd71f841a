"""The folder that holds a user's store, and the names in it. Hooks use this, so it imports nothing slow."""

import os
import sys

STORE_FILE, LOGIN_FILE, BRIEFS_FOLDER = "wellkept.db", "login.json", "briefs"


def home() -> str:
    """Return WELLKEPT_HOME, or else the system's usual place for an application's data."""
    if chosen := os.environ.get("WELLKEPT_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    if sys.platform == "win32":
        return os.path.join(os.environ["LOCALAPPDATA"], "wellkept")
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    data = os.environ.get("XDG_DATA_HOME", "").strip()
    return os.path.join(data if os.path.isabs(data) else os.path.expanduser(usual), "wellkept")


def make_private_folder(folder: str | os.PathLike[str]) -> None:
    """Create the home folder and one in it, where they are missing, so that only their owner can read them."""
    for path in (home(), folder):
        os.makedirs(path, mode=0o700, exist_ok=True)
