"""Each walkthrough's commands and Python blocks run in order, in real processes, and print what the page shows.

In a `console` block, the name before `$` picks a person, who has a home folder and a git repository of their own.
A line of `…` stands for any lines. A command that is meant to fail ends with `# exits 1`.
A `text` block is a conversation with Claude Code, which its hooks are told of, or else what a new one is told.
"""

import json
import os
import re
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

import pytest

from tests.past import transcript
from tests.servers import eventually
from tests.support import REPOSITORY, WELLKEPT

TIME = r"\d{4}-\d\d-\d\d(?: \d\d:\d\d)?"
# Besides times, what differs from one run to the next: a link's code, a port, a whole id and a short one.
NAME = r"wellkept_[0-9a-f]+…?|127\.0\.0\.1:\d+|[0-9a-f]{8}-[0-9a-f-]{27}|\b[0-9a-f]{8}\b"
# The tests run without the search model, and a search says so.
NO_MODEL = "Searched by keyword only: WELLKEPT_EMBEDDINGS is off.\n"


def blocks(page):
    """The language and the text of each fenced block."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (REPOSITORY / "docs/walkthroughs" / page).read_text("utf-8"))


class Terminals:
    """Runs a page's commands, and learns which real id, port or code each one on the page stands for."""

    def __init__(self, homes, stack):
        self.homes, self.stack, self.real = homes, stack, {}

    def follow(self, person, command, shown):
        command = re.sub(NAME, lambda name: self.real[name[0]], command)
        if handed := re.search(r"< (\S+)$", command):  # A file that another person made.
            (file,) = self.homes.glob(f"*/shop/{handed[1]}")
            file.rename(self.options(person)["cwd"] / file.name)
        if command == "wellkept serve":
            printed = self.serve(person, lines=shown.count("\n"))
        else:
            printed = self.run(person, command)
        self.compare(shown, printed.replace(str(self.homes), "/home").replace(NO_MODEL, ""))

    def converse(self, shown):
        session, project = str(uuid4()), self.options("dev")["cwd"]

        def hook(event, **fields):
            given = json.dumps({"hook_event_name": event, "session_id": session, "cwd": str(project), **fields})
            return json.loads(subprocess.run([WELLKEPT, "hook", "claude"], input=given, **self.options("dev")).stdout)

        told = hook("SessionStart")["hookSpecificOutput"]["additionalContext"]
        if not (said := re.fullmatch(r"you> (.*)\nclaude> (.*)\n", shown)):
            self.compare(shown, told)
            return
        hook("UserPromptSubmit", prompt=said[1])
        hook("Stop", transcript_path=str(transcript(session, said.groups(), cwd=project, branch="", days_ago=0)))
        for command in ("suggestions", "conversations list"):
            eventually(lambda command=command: json.loads(self.run("dev", f"wellkept {command} --json"))["items"])

    def options(self, person):
        home = self.homes / person
        if not home.exists():
            subprocess.run(["git", "init", "--quiet", home / "shop"], check=True)
        environment = {name: value for name, value in os.environ.items() if name != "WELLKEPT_HOME"}
        path = f"{Path(WELLKEPT).parent}{os.pathsep}{os.environ['PATH']}"
        environment |= {"HOME": str(home), "LOGNAME": person, "PATH": path, "PYTHONUNBUFFERED": "1"}
        return {"cwd": home / "shop", "env": environment, "stdout": subprocess.PIPE, "encoding": "utf-8"}

    def run(self, person, command):
        password = secrets.token_hex(8) if command.startswith("wellkept login") else ""
        options = self.options(person) | {"input": password, "stderr": subprocess.STDOUT, "timeout": 120}
        done = subprocess.run(command, shell=True, **options)
        assert done.returncode == (1 if command.endswith("# exits 1") else 0), (command, done.stdout)
        return done.stdout

    def serve(self, person, lines):
        """Start a server that lasts until the test ends, and return the first lines that it prints."""
        server = self.stack.enter_context(subprocess.Popen([WELLKEPT, "serve", "--port", "0"], **self.options(person)))
        self.stack.callback(server.kill)
        return "".join(server.stdout.readline() for _ in range(lines))

    def compare(self, shown, printed):
        pattern, names = "", []
        for part in re.split(rf"(?m)(^…\n|{TIME}|{NAME})", shown):
            if part == "…\n":
                pattern += r"(?:.*\n)+?"
            elif re.fullmatch(TIME, part):
                pattern += TIME
            elif re.fullmatch(NAME, part):
                pattern += f"({NAME})"
                names.append(part)
            else:
                pattern += re.escape(part)
        found = re.fullmatch(pattern, printed)
        assert found, f"The page shows:\n{shown}\nThe real output is:\n{printed}"
        for name, real in zip(names, found.groups(), strict=True):
            assert self.real.setdefault(name, real) == real, f"{name} stands for two different things"


@pytest.mark.parametrize("page", ["developer.md", "team.md"])
def test_the_commands_print_what_the_page_shows(page, tmp_path):
    with ExitStack() as stack:
        terminals = Terminals(tmp_path / "homes", stack)
        for language, text in blocks(page):
            if language == "text":
                terminals.converse(text)
                continue
            before, *steps = re.split(r"(?m)^(\w*)\$ (.*)\n", text)
            assert (language, before) == ("console", "")
            for person, command, shown in zip(steps[::3], steps[1::3], steps[2::3], strict=True):
                terminals.follow(person or "dev", command, shown)


def test_the_application_prints_what_the_page_shows():
    """The Python blocks are one program. A `text` block is all that it has printed since the one before."""
    found = blocks("application.md")
    assert {language for language, _ in found} == {"python", "text"}
    program = "".join(text if language == "python" else "print(end='\\0')\n" for language, text in found)
    printed = subprocess.check_output([sys.executable, "-X", "utf8", "-c", program], encoding="utf-8", timeout=120)
    shown = "".join(f"{text}\0" for language, text in found if language == "text")
    assert re.sub(f"{TIME}|{NAME}", "…", printed) == re.sub(f"{TIME}|{NAME}", "…", shown)
