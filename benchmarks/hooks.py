"""Time the hooks against `python -c pass`, weigh the MCP servers that answer them, and count late hooks under load.

Run from the repository's root: python -m benchmarks.hooks [--notes N ...] [--postgres ADDRESS] [--programs FOLDER]
It installs a wheel with its bytecode compiled, unless --programs names the `bin` folder of an environment that has one.
With an address, the store is a PostgreSQL schema that is made for the purpose and dropped afterwards.
The commands take turns, so that a machine's load falls on all of them alike. Memory is PSS, which needs Linux.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import median
from urllib.parse import quote
from uuid import uuid4

import wellkept

ROUNDS = 21
BATCH = 200
BASELINE = "python -c pass"
QUESTION = "Which port does the staging database listen on?"
BUSY_PER_CORE = 8
IDLE_SECONDS = 15
"""What the servers whose memory is measured take for idleness, in place of a quarter of an hour."""


def install(folder: Path) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pip = [folder / "bin/python", "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--compile", ".[postgres]"], check=True)
    # Its .pth file slows the start of every Python, which would flatter the ratios.
    subprocess.run([*pip, "uninstall", "--yes", "setuptools"], check=True, stderr=subprocess.DEVNULL)
    return folder / "bin"


@contextmanager
def empty_store(folder: Path, address: str | None) -> Iterator[str]:
    if address is None:
        yield str(folder)
        return
    import psycopg

    schema = f"benchmark_{uuid4().hex}"
    with psycopg.connect(address, autocommit=True) as admin:
        admin.execute(f"CREATE SCHEMA {schema}")
        try:
            yield f"{address}{'&' if '?' in address else '?'}options={quote(f'-csearch_path={schema}')}"
        finally:
            admin.execute(f"DROP SCHEMA {schema} CASCADE")


def fill(memory: wellkept.Memory, size: int) -> list[str]:
    """Notes of 30 made-up words, some far commoner than others. One in ten has refs. Returns the words."""
    random = Random(size)
    words = ["".join(random.choices("bdfgklmnprstaeiou", k=7)) for _ in range(20_000)]
    frequency = list(accumulate(1 / rank for rank in range(10, len(words) + 10)))
    memory.write("staging", "The staging database listens on port 5433.")
    for first in range(1, size, BATCH):
        with memory.batch() as batch:
            for number in range(first, min(first + BATCH, size)):
                body = " ".join(random.choices(words, cum_weights=frequency, k=30))
                refs = [f"file:src/part{number}/**", f"command:make part{number}*"] * (number % 10 == 0)
                batch.write(f"note-{number}", body, refs=refs)
    memory.index()
    return words


@dataclass(frozen=True)
class Machine:
    programs: Path
    repository: Path
    environment: dict[str, str]

    def run(self, command: Sequence[object], input: str = "") -> tuple[float, str]:
        """Return the seconds that a command takes, and its output."""
        words, started = [str(self.programs / str(command[0])), *map(str, command[1:])], time.perf_counter()
        done = subprocess.run(words, input=input, env=self.environment, capture_output=True, text=True, check=True)
        return time.perf_counter() - started, done.stdout

    def hook(self, conversation: str, event: str, **fields: object) -> tuple[float, str]:
        about = {"hook_event_name": event, "session_id": conversation, "cwd": str(self.repository)}
        return self.run(["wellkept", "hook", "claude"], json.dumps(about | fields))

    @contextmanager
    def conversation(self, idle_seconds: int = 3600) -> Iterator["subprocess.Popen[str]"]:
        """Run an MCP server that has had a start, a prompt and a search."""
        code = f"import wellkept.embeddings.engine as it, wellkept.__main__ as m; it.IDLE_SECONDS = {idle_seconds}"
        command, pipe = [self.programs / "python", "-c", f"{code}; m.main()", "mcp"], subprocess.PIPE
        with subprocess.Popen(
            command, -1, None, pipe, pipe, cwd=self.repository, env=self.environment, text=True
        ) as it:
            assert it.stdin
            assert it.stdout
            search = {"name": "search", "arguments": {"query": QUESTION}}
            print(json.dumps({"id": 1, "method": "tools/call", "params": search}), file=it.stdin, flush=True)
            assert "5433" in it.stdout.readline()
            self.hook(conversation := uuid4().hex, "SessionStart")
            self.hook(conversation, "UserPromptSubmit", prompt=QUESTION)
            yield it


def times(machine: Machine, words: list[str]) -> dict[str, float]:
    shell = {"tool_name": "Bash", "tool_input": {"command": "cd src && make test"}}
    read = {"tool_name": "Read", "tool_input": {"file_path": "src/app/main.py"}}
    cases = {
        "start": ("SessionStart", {}, "# Wellkept memory"),
        "prompt, a note found": ("UserPromptSubmit", {"prompt": QUESTION}, "5433"),
        "prompt, 200 words": ("UserPromptSubmit", {"prompt": " ".join(words[:2000:10])}, ""),
        "before a command, nothing to say": ("PreToolUse", shell, "{}"),
        "after a command, nothing to say": ("PostToolUse", shell, "{}"),
        "after a file, nothing to say": ("PostToolUse", read, "{}"),
    }
    found: dict[str, list[float]] = {name: [] for name in [BASELINE, *cases]}
    for _ in range(ROUNDS):
        conversation = uuid4().hex
        for name, (event, fields, expected) in cases.items():
            time.sleep(0.03)  # What a server does after one hook must not be charged to the next command.
            found[BASELINE].append(machine.run(["python", "-c", "pass"])[0])
            seconds, output = machine.hook(conversation, event, **fields)
            found[name].append(seconds)
            if expected not in output or "unavailable" in output:
                print(f"  {name} gave the wrong answer: {output[:100]}")
    return {name: median(each) for name, each in found.items()}


def count_late(machine: Machine) -> str:
    """Run starts and prompts while other processes keep every core busy, and say how many ran out of time."""
    with ExitStack() as stack:
        for _ in range(BUSY_PER_CORE * (os.cpu_count() or 1)):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
        answers = [
            machine.hook(conversation, event, prompt=QUESTION)
            for conversation in [uuid4().hex for _ in range(ROUNDS)]
            for event in ("SessionStart", "UserPromptSubmit")
        ]
    late = sum("did not answer in time" in output for _, output in answers)
    return f"{late} of {len(answers)} late, median {median(seconds for seconds, _ in answers) * 1000:.0f} ms"


def weigh(machine: Machine) -> dict[str, float]:
    """Return the megabytes of one conversation's server, of ten, and of ten that are idle."""

    def megabytes() -> float:
        rollups = [Path(f"/proc/{it.pid}/smaps_rollup").read_text() for it in servers]
        return sum(int(it.partition("\nPss:")[2].split()[0]) for it in rollups) / 1024

    with ExitStack() as stack:
        servers = [stack.enter_context(machine.conversation(IDLE_SECONDS))]
        found = {"one conversation": megabytes()}
        servers += [stack.enter_context(machine.conversation(IDLE_SECONDS)) for _ in range(9)]
        found["ten conversations"] = megabytes()
        time.sleep(1.3 * IDLE_SECONDS)
        return found | {"ten, idle": megabytes()}


def report(machine: Machine, words: list[str], *, busy: bool) -> None:
    for label, warm in (("By itself, by keyword", False), ("With a warm process, by meaning", True)):
        with ExitStack() as stack:
            if warm:
                stack.enter_context(machine.conversation())
            print(f"  {label}, median of {ROUNDS}")
            found = times(machine, words)
            for name, seconds in found.items():
                print(f"    {name:<34}{seconds * 1000:6.0f} ms {seconds / found[BASELINE]:6.2f}×")
            if busy:
                print(f"    with {BUSY_PER_CORE} busy processes a core: {count_late(machine)}")
    if sys.platform == "linux":
        print("  Memory of the MCP servers")
        for name, size in (sizes := weigh(machine)).items():
            print(f"    {name:<34}{size:6.0f} MB {size / sizes['one conversation']:6.2f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, nargs="+", default=[1_000, 10_000])
    parser.add_argument("--postgres")
    parser.add_argument("--programs", type=Path)
    parser.add_argument("--busy", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        programs, repository = options.programs or install(Path(scratch, "venv")), Path(scratch, "shop")
        # With no config file the space comes from git, which is the slower way.
        subprocess.run(["git", "init", "--quiet", repository], check=True)
        subprocess.run(["git", "-C", repository, "remote", "add", "origin", "https://example.com/shop"], check=True)
        for size in options.notes:
            home = Path(scratch, f"home-{size}")
            with empty_store(home, options.postgres) as location:
                with wellkept.open(location) as store:
                    words = fill(store.space("example.com/shop", create=True), size)
                environment = {name: value for name, value in os.environ.items() if not name.startswith("WELLKEPT_")}
                environment["WELLKEPT_HOME"] = str(home)
                environment["WELLKEPT_DATABASE_URL"] = location if options.postgres else ""
                print(f"{'PostgreSQL' if options.postgres else 'SQLite'}, {size:,} notes")
                report(Machine(programs.absolute(), repository, environment), words, busy=options.busy)


if __name__ == "__main__":
    main()
