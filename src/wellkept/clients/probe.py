"""Running a client's commands as it would, against a scratch store, so that the real one keeps no trace."""

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from wellkept.api.client import open_client
from wellkept.api.store import Store
from wellkept.clients.commands import this_program
from wellkept.mcp.protocol import HANDSHAKE_VERSIONS, lookup
from wellkept.mcp.tools import TOOLS
from wellkept.model.errors import Unavailable
from wellkept.system import programs

_TIMEOUT = 15
_TRIES = 3
"""How often the first hook is tried. It gives up within two seconds, which a first start on a busy machine can take."""
_NOTE = "The doctor prescribes rhubarb"


@dataclass(frozen=True, slots=True)
class Probe:
    """Runs a client's commands. Each method returns what it proved, or raises `Unavailable` with what went wrong."""

    root: Path
    environment: dict[str, str]

    def hooks(self, commands: dict[str, list[str]]) -> str:
        """Run each event's hook. The first must bring the brief, and the others must answer."""
        first, *others = commands
        for _ in range(_TRIES):
            conversation = str(uuid4())
            context = self._hook(commands[first], first, conversation)
            if _NOTE in context:
                break
        else:
            raise Unavailable(f"{first} did not bring the brief" + (f", but: {context[:200]}" if context else ""))
        for event in others:
            self._hook(commands[event], event, conversation)
        return f"{first} brings the brief, and every hook answers"

    def server(self, words: list[str]) -> str:
        """Run the MCP server, which must offer every tool and find a note."""
        hello = {"protocolVersion": HANDSHAKE_VERSIONS[0], "capabilities": {}}
        messages: list[dict[str, Any]] = [
            {"id": 0, "method": "initialize", "params": hello | {"clientInfo": {"name": "doctor", "version": "1"}}},
            {"method": "notifications/initialized"},
            {"id": 1, "method": "tools/list"},
            {"id": 2, "method": "tools/call", "params": {"name": "search", "arguments": {"query": _NOTE}}},
        ]
        answers = self._run(words, [{"jsonrpc": "2.0", **message} for message in messages])
        offered = [lookup(tool, "name") for tool in lookup(answers, 1, "result", "tools") or ()]
        if missing := [name for name in TOOLS if name not in offered]:
            raise Unavailable(f"the server does not offer {', '.join(missing)}")
        if _NOTE not in (found := str(lookup(answers, 2, "result", "content", 0, "text"))):
            raise Unavailable(f"search did not find a note that is there, but said: {found[:200]}")
        return f"all {len(TOOLS)} are offered, and search finds a note"

    def _hook(self, words: list[str], event: str, conversation: str) -> str:
        """Send a hook one event, and return the context that it adds."""
        about = {"hook_event_name": event, "session_id": conversation, "cwd": str(self.root)}
        answers = self._run(words, [about | {"source": "startup", "prompt": "Hello", "tool_name": "doctor"}])
        nested = lookup(answers, 0, "hookSpecificOutput", "additionalContext")
        return str(nested or lookup(answers, 0, "additional_context") or "")

    def _run(self, words: Sequence[str], messages: Sequence[object]) -> list[Any]:
        """Run a command with messages as JSON lines on its input, and return the JSON lines that it prints."""
        lines = "".join(f"{json.dumps(message)}\n" for message in messages).encode()
        command, pipe = programs.command([str(self._find(words[0])), *words[1:]]), subprocess.PIPE
        try:
            with subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=self.root, env=self.environment, process_group=0
            ) as process:
                try:
                    output, errors = process.communicate(lines, _TIMEOUT)
                finally:
                    _kill(process)
        except subprocess.TimeoutExpired:
            raise Unavailable(f"{words[0]} gave no answer in {_TIMEOUT} seconds") from None
        except OSError as error:
            raise Unavailable(f"{words[0]} cannot be started: {error.strerror}") from None
        if process.returncode:
            reason = "".join(f": {line}" for line in errors.decode(errors="replace").strip().splitlines()[-1:])
            raise Unavailable(f"{words[0]} exited with status {process.returncode}{reason[:200]}")
        try:
            return [json.loads(line) for line in output.splitlines() if line.strip()]
        except ValueError:
            raise Unavailable(f"{words[0]} printed something other than JSON") from None

    def _find(self, program: str) -> Path:
        """Return a program's path. Refuse one that is missing, or is a path into the project but not to this copy."""
        bare = Path(program).name == program
        if not (found := shutil.which(program if bare else self.root / program)):
            raise Unavailable(f"{program} is not {'on PATH' if bare else 'there, or is not a program'}")
        # Settings come with a clone, and checking them must not run a stranger's code.
        on_path = bare and Path(found).is_absolute()  # Windows looks in the working folder first.
        cloned = not on_path and Path(found).resolve().is_relative_to(self.root) and self.root != Path.home().resolve()
        if cloned and not Path(found).samefile(shutil.which(this_program()[0]) or self.root):
            raise Unavailable(f"{program} was not run: it is inside the project, and is not this copy of Wellkept")
        return Path(found)


@contextmanager
def scratch(root: Path, space: str | None) -> Iterator[Probe]:
    """Yield a `Probe` whose commands use a temporary store, which holds one note in `space`."""
    with TemporaryDirectory(prefix="wellkept-doctor-") as home:
        with Store(open_client(str(home))) as store:
            shared = space and space.partition("@")[0].strip("/")
            store.space(shared or "doctor", create=True).remember(_NOTE)
            if space and space != shared:
                store.space("@me").remember(_NOTE)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("WELLKEPT_")}
        ours = {"WELLKEPT_HOME": home, "WELLKEPT_SPACE": shared or "doctor", "WELLKEPT_EMBEDDINGS": "off"}
        yield Probe(root, environment | ours)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Kill a process and, where the system has process groups, whatever it started."""
    with suppress(AttributeError, OSError):
        os.killpg(process.pid, signal.SIGKILL)
    process.kill()
