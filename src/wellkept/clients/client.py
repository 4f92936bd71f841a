"""What every client has: settings that can be wired to Wellkept, and trust that only its user may give."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from wellkept.clients.commands import Commands
from wellkept.clients.files import File

HOOK_SECONDS = 10
"""A hook gives up by itself long before this. The limit is for a machine too busy to start it."""


@dataclass(frozen=True)
class Client(ABC):
    """One client's settings for the project at `root` or, with `user`, for all of the user's projects."""

    root: Path
    user: bool = False

    name: ClassVar[str]
    """Its program's name, and its agent's."""
    title: ClassVar[str]
    events: ClassVar[tuple[str, ...]]
    """Those that get a hook. The first brings the brief."""

    @property
    def scope(self) -> str:
        return "user" if self.user else "project"

    @abstractmethod
    def wire(self, commands: Commands | None) -> list[File]:
        """Its files, edited but not saved, so that it runs these commands or, given none, nothing of Wellkept's."""

    @abstractmethod
    def hooks(self) -> dict[str, Commands]:
        """What its files now run on each event."""

    @abstractmethod
    def server(self) -> list[str] | None:
        """The MCP server that its files now start."""

    @abstractmethod
    def steps(self) -> list[str]:
        """What its user must still do before it obeys those files."""


def folder_from(variable: str, default: str) -> Path:
    """The folder that a variable names, or else one in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()
