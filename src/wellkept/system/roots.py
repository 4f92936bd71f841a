"""Finding the root of the project around a folder. Hooks use this, so it imports nothing slow."""

import os

CONFIG = os.path.join(".wellkept", "config.toml")


def nearest(folder: str | os.PathLike[str], *marks: str) -> str | None:
    """Return the folder itself or the nearest one above it that holds any of the `marks`, which are paths in it."""
    folder, below = os.fspath(folder), None
    while folder != below:
        if any(os.path.exists(os.path.join(folder, mark)) for mark in marks):
            return folder
        folder, below = os.path.dirname(folder), folder
    return None


def project_root(folder: str | os.PathLike[str], *, by_config: bool = True) -> str:
    """Return the repository's root around a folder, or else, if `by_config`, the one with settings, or else itself."""
    return nearest(folder, ".git") or (by_config and nearest(folder, CONFIG)) or os.fspath(folder)
