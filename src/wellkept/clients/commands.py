"""The commands that a client is told to run, and how they are recognised in its settings."""

import shutil
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

NAME = "wellkept"
VARIABLES = (
    "WELLKEPT_HOME",
    "WELLKEPT_DATABASE_URL",
    "WELLKEPT_SPACE",
    "WELLKEPT_RUN",
    "WELLKEPT_SERVER",
    "WELLKEPT_TOKEN",
    "WELLKEPT_EMBEDDINGS",
    "WELLKEPT_CAPTURE_KEY",
    "XDG_DATA_HOME",
)
"""What a client that strips the environment is asked to pass on, by name alone."""

_AS_MODULE = ("-P", "-m", NAME)


@dataclass(frozen=True, slots=True)
class Commands:
    client: str
    program: tuple[str, ...]
    read_only: bool = False
    space: str | None = None

    @property
    def hook(self) -> list[str]:
        return [*self.program, "hook", self.client, *["--read-only"] * self.read_only, *self._space]

    @property
    def server(self) -> list[str] | None:
        return None if self.read_only else [*self.program, "mcp", "--agent", self.client, *self._space]

    @property
    def _space(self) -> list[str]:
        return ["--space", self.space] if self.space else []


def this_program() -> tuple[str, ...]:
    """The bare name, which works on teammates' machines too, if PATH leads here; otherwise the full path."""
    started = Path(sys.argv[0])
    script = shutil.which(NAME, path=started.parent if started.stem == NAME else sysconfig.get_path("scripts"))
    if script is None:
        return (sys.executable, *_AS_MODULE)
    on_path = Path(shutil.which(NAME) or "")
    return (NAME,) if on_path.is_absolute() and on_path.samefile(script) else (Path(script).absolute().as_posix(),)


def of_hook(words: Sequence[str]) -> Commands | None:
    """What a hook's command was written from. One that does anything more is its author's own."""
    program = _program(words)
    match words[len(program) :]:
        case ["hook", client, *options] if program:
            space = options[-1] if options[-2:-1] == ["--space"] else None
            found = Commands(client, program, "--read-only" in options, space)
            return found if found.hook == list(words) else None
    return None


def is_server(words: Sequence[str]) -> bool:
    program = _program(words)
    return bool(program) and list(words[len(program) :][:1]) == ["mcp"]


def _program(words: Sequence[str]) -> tuple[str, ...]:
    name = Path(words[0]).stem if words else ""
    if name.startswith("python") and tuple(words[1:4]) == _AS_MODULE:
        return tuple(words[:4])
    return tuple(words[:1]) if name == NAME else ()
