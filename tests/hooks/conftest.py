import json
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from tests.support import WELLKEPT

PROMPT_EVENTS = {"gemini": "BeforeAgent"}
TOOL_EVENTS = {"gemini": "AfterTool"}


@dataclass(frozen=True)
class Agent:
    """One conversation of a client, as its hooks see it. Each method returns the context that was added."""

    cwd: Path
    client: str = "claude"
    conversation: str = "c-1"
    options: tuple[str, ...] = ()

    def but(self, **changes):
        return replace(self, **changes)

    def start(self, **fields):
        return self.send("SessionStart", **fields)

    def prompt(self, prompt, **fields):
        return self.send(PROMPT_EVENTS.get(self.client, "UserPromptSubmit"), prompt=prompt, **fields)

    def tool(self, name="Bash", arguments=None, **fields):
        event = TOOL_EVENTS.get(self.client, "PostToolUse")
        return self.send(event, tool_name=name, tool_input=arguments or {"command": "true"}, **fields)

    def send(self, event, **fields):
        done = subprocess.run(self.command, input=self.event(event, **fields), capture_output=True, timeout=60)
        assert (done.returncode, done.stderr, done.stdout.count(b"\n")) == (0, b"", 1)
        if not (reply := json.loads(done.stdout)):
            return ""
        assert reply["hookSpecificOutput"]["hookEventName"] == event
        return reply["hookSpecificOutput"]["additionalContext"]

    @property
    def command(self):
        return [WELLKEPT, "hook", self.client, *self.options]

    def event(self, name, **fields):
        return json.dumps(
            {"hook_event_name": name, "session_id": self.conversation, "cwd": str(self.cwd), **fields}
        ).encode()


@pytest.fixture
def agent(tmp_path):
    """Claude in a repository of the space `shop`, which is not the folder that its hooks start in."""
    repository = tmp_path / "repository"
    (repository / ".git").mkdir(parents=True)
    (repository / ".wellkept").mkdir()
    (repository / ".wellkept/config.toml").write_text('space = "shop"\n')
    return Agent(repository)
