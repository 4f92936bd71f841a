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


def repositories(folder: str | os.PathLike[str]) -> list[str]:
    """Return the root of the repository around a folder, if any, and then of each that has the last as a submodule."""
    found: list[str] = []
    root = nearest(folder, ".git")
    while root and root not in found and (not found or found[-1] in _submodules(root)):
        found.append(root)
        root = nearest(os.path.dirname(root), ".git")
    return found


def project_root(folder: str | os.PathLike[str], *, by_config: bool = True) -> str:
    """Return the folder that refs start from: the repository's root, or else the one with settings, or else itself.

    A submodule with no settings of its own is part of the repository that holds it. Without `by_config`, only the
    nearest repository counts.
    """
    if not by_config:
        return nearest(folder, ".git") or os.fspath(folder)
    if not (around := repositories(folder)):
        return nearest(folder, CONFIG) or os.fspath(folder)
    return next((root for root in around if os.path.exists(os.path.join(root, CONFIG))), around[-1])


def _submodules(repository: str) -> list[str]:
    """Return the folders that a repository's `.gitmodules` names. Asking git would take a hook too long."""
    if not os.path.isfile(file := os.path.join(repository, ".gitmodules")) or not os.access(file, os.R_OK):
        return []
    with open(file, encoding="utf-8-sig", errors="replace") as lines:
        settings = [line.partition("=") for line in lines]
    paths = (value.strip().strip('"') for key, _, value in settings if key.strip().lower() == "path")
    return [os.path.normpath(os.path.join(repository, path)) for path in paths]
