"""pi, which has no command hooks: an extension runs the hook and adds the server."""

import json
import re
from contextlib import suppress
from importlib import resources
from pathlib import Path

import msgspec

from wellkept.clients.client import Client, folder_from
from wellkept.clients.commands import NAME, Commands, is_server, parse_hook
from wellkept.clients.files import JSON, TEXT, File, peek
from wellkept.model.errors import Conflict

_MARK = "// Written by `wellkept connect pi`"


class Pi(Client):
    name = "pi"
    title = "pi"
    events = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")

    def wire(self, commands: Commands | None) -> list[File]:
        file = self.hooks_file()
        if file.data.get("text", _MARK).startswith(_MARK):
            file.put("text", value=commands and _source(commands))
        elif commands:
            raise Conflict(f"{file.path} is someone else's extension. Nothing was changed. Rename it, and try again.")
        return [file]

    def hooks(self) -> dict[str, Commands]:
        commands = parse_hook(self._constant("HOOK"))
        return dict.fromkeys(self.events, commands) if commands else {}

    def server(self) -> list[str] | None:
        words = self._constant("SERVER")
        return words if is_server(words) else None

    def steps(self) -> list[str]:
        if self.user or self._trusts_project():
            return []
        return ["Start `pi` in this project and trust it. Until then, `pi -p` needs --approve."]

    def _trusts_project(self) -> bool:
        decisions = peek(_home() / "trust.json", JSON)
        for folder in [self.root, *self.root.parents]:
            if isinstance(decision := decisions.get(str(folder)), bool):
                return decision
        return peek(_home() / "settings.json", JSON).get("defaultProjectTrust") == "always"

    def _constant(self, name: str) -> list[str]:
        """Return the words of a list constant in the extension, or none if it is missing or cannot be read."""
        # A project's formatter may have spread the list over lines, and put a comma after its last word.
        if found := re.search(rf"(?ms)^const {name} = (\[.*?),?\s*\];$", self.hooks_file().data.get("text", "")):
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(f"{found[1]}]", type=list[str])
        return []

    def hooks_file(self) -> File:
        return File((_home() if self.user else self.root / ".pi") / "extensions" / f"{NAME}.js", TEXT)


def _home() -> Path:
    return folder_from("PI_CODING_AGENT_DIR", ".pi/agent")


def _source(commands: Commands) -> str:
    source = resources.files(__package__).joinpath("pi.js").read_text("utf-8")
    for name, words in (("HOOK", commands.hook), ("SERVER", commands.server)):
        source = source.replace(f"const {name} = null;", f"const {name} = {json.dumps(words)};")
    return source
