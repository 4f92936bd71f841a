"""The commands that a client is told to run, and how they are recognised in its settings."""

import os
import re
import shlex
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
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
)
"""The variables that a client which strips the environment is asked to pass on. Their values are never written."""
NEVER_EMPTY = ("https_proxy", "http_proxy", "no_proxy", "SSL_CERT_FILE")
"""More of them, for a client that leaves an unset one unset. An empty one would switch something off."""

_AS_MODULE = ("-P", "-m", NAME)


@dataclass(frozen=True, slots=True)
class Commands:
    """The command lines of one connection: its hook and, unless it is read-only, its MCP server."""

    client: str
    program: tuple[str, ...]
    read_only: bool = False
    space: str | None = None

    @property
    def hook(self) -> list[str]:
        return [*self.program, "hook", self.client, *self.options]

    @property
    def server(self) -> list[str] | None:
        return None if self.read_only else [*self.program, "mcp", "--agent", self.client, *self.options]

    @property
    def options(self) -> list[str]:
        """The options that `hook` and `connect` both take."""
        space = ["--space", self.space] if self.space else []
        return ["--read-only", *space] if self.read_only else space


def this_program() -> tuple[str, ...]:
    """Return the words that start this copy: `wellkept` if PATH leads here, else its path, else `python -m`."""
    started = Path(sys.argv[0])
    script = shutil.which(NAME, path=started.parent if started.stem == NAME else sysconfig.get_path("scripts"))
    if script is None:
        return (Path(sys.executable).as_posix(), *_AS_MODULE)
    on_path = Path(shutil.which(NAME) or "")
    return (NAME,) if on_path.is_absolute() and on_path.samefile(script) else (Path(script).absolute().as_posix(),)


def shell_line(words: Sequence[str]) -> str:
    """Return words as the line that a client's shell runs. `shlex.split` reads it back, on any system."""
    return windows_line(words) if os.name == "nt" else shlex.join(words)


def windows_line(words: Sequence[str]) -> str:
    """Return a line that means the same to PowerShell and to Git Bash, since a client may use either.

    To PowerShell, a line that starts with a quote is only a string. So a path is quoted a folder at a time, which
    leaves its drive bare.
    """
    program = "/".join(folder and _quoted(folder) for folder in words[0].split("/"))
    return " ".join([program, *map(_quoted, words[1:])])


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w.:/-]+", word, re.ASCII):  # PowerShell also gives a meaning to @ and the comma.
        return word
    # It takes curly quotes for straight ones, too.
    return "'" + re.sub("['‘’‚‛]", r"""'"\g<0>"'""", word) + "'"


def parse_hook(words: Sequence[str]) -> Commands | None:
    """Return the `Commands` whose hook is exactly these words, or None for any other, which is the user's own."""
    program = _program(words)
    match words[len(program) :]:
        case ["hook", client, *options] if program:
            space = options[-1] if options[-2:-1] == ["--space"] else None
            found = Commands(client, program, "--read-only" in options, space)
            return found if found.hook == list(words) else None
    return None


def is_server(words: Sequence[str]) -> bool:
    """Whether these words run `wellkept mcp`."""
    program = _program(words)
    return bool(program) and tuple(words[: len(program) + 1]) == (*program, "mcp")


def _program(words: Sequence[str]) -> tuple[str, ...]:
    """Return the leading words that start Wellkept, which are none if they start something else."""
    name = Path(words[0]).stem if words else ""
    if name.startswith("python") and tuple(words[1:4]) == _AS_MODULE:
        return tuple(words[:4])
    return tuple(words[:1]) if name == NAME else ()
